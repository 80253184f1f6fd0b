"""Spell a library's name as the file imports it."""

import ast
from typing import NamedTuple

from tensortune.checker.edits.layout import above_comments, has_own_lines
from tensortune.checker.edits.plan import Change
from tensortune.checker.edits.syntax import Syntax

ALIASES = {"tensorflow": "tf", "numpy": "np"}


class LocalName(NamedTuple):
    """How to write a library's name at some node, such as `np.array` for `numpy.array`."""

    text: str
    changes: list[Change]
    """The import, if the file has none."""
    at: ast.AST
    meaning: str
    """The library's full name for it."""


def local_name(syntax: Syntax, at: ast.AST, package: str, wanted: str) -> LocalName | None:
    """Return how to write `package.wanted` at a node, with a new import if none serves."""
    for name in (ALIASES.get(package, package), package):
        bindings = syntax.scopes.bindings(name, at)
        if set(map(imported_by, bindings)) == {package} and is_bound_at(syntax, bindings, at):
            return LocalName(f"{name}.{wanted}", [], at, f"{package}.{wanted}")
    return with_import(syntax, at, package, wanted)


def imported_by(binding: ast.AST) -> str:
    """Return the module that an `import` binds a name to; an empty text for other bindings."""
    if not isinstance(binding, ast.alias):
        return ""
    return binding.name if binding.asname else binding.name.partition(".")[0]


def is_bound_at(syntax: Syntax, bindings: list[ast.AST], at: ast.AST) -> bool:
    """Whether the first of a name's bindings has surely run before a node does."""
    first = syntax.statement_of(bindings[0])
    around = set(syntax.ancestors(at))
    tests = [up for up in syntax.ancestors(first) if isinstance(up, ast.If) and up not in around]
    is_alias = isinstance(bindings[0], ast.alias)
    if any("TYPE_CHECKING" in syntax.code(up.test) or not (up.orelse and is_alias) for up in tests):
        return False
    return (is_alias or len(bindings) == 1) and syntax.end(first) <= syntax.start(at)


def with_import(syntax: Syntax, at: ast.AST, package: str, wanted: str) -> LocalName | None:
    """Return `package.wanted` with a new import, placed after others, which may set it up."""
    scopes, top = syntax.scopes, syntax.top_statement(at)
    usual = ALIASES.get(package, package)
    name = next((n for n in (usual, package) if not scopes.bindings(n, at)), None)
    earlier = syntax.tree.body[: syntax.place(top)[1]]
    imports = [each for each in earlier if isinstance(each, ast.Import | ast.ImportFrom)]
    if name is None or scopes.reads(name, at) or not has_own_lines(syntax, [top, *imports][-1]):
        return None
    statement = f"import {package}" + (f" as {name}" if name != package else "")
    if imports:
        place, text = syntax.line_end(syntax.end(imports[-1])), f"\n{statement}"
    else:
        place, text = above_comments(syntax, top), f"{statement}\n"
    return LocalName(f"{name}.{wanted}", [Change(place, place, text)], at, f"{package}.{wanted}")
