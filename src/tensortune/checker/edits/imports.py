"""Spell a library's name as the file imports it."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from tensortune.checker.edits.formatting import above_comments, has_own_lines
from tensortune.checker.edits.plan import Change
from tensortune.checker.edits.syntax import Syntax
from tensortune.checker.frameworks.tensorflow.catalogue import short_name
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.semantic.names import lookup
from tensortune.checker.semantic.points_to.objects import External
from tensortune.checker.semantic.program import File
from tensortune.checker.semantic.query.memo import remembered

USUAL_NAMES = ("tf", "tensorflow", "tf1", "tfv1")
ALIASES = {"tensorflow": "tf", "numpy": "np", "torch": "torch"}


class Spelling(NamedTuple):
    text: str
    changes: list[Change]
    """The import, if the file has none."""
    at: ast.AST
    meaning: str
    """The library's full name for it."""


def spelt(syntax: Syntax, file: File, at: ast.AST, *wanted: str) -> Spelling | None:
    """Write the first of some names below `tensorflow`. An alias of any of them will do."""
    found = [
        name + f".{full}".removeprefix(f".{meaning}" if meaning else "")
        for name, meaning in _names(syntax, file, at)
        for full in wanted
        if full == meaning
        or (full == wanted[0] and f"{full}.".startswith(meaning and f"{meaning}."))
    ]
    if found:
        return Spelling(
            min(found, key=lambda text: text.count(".")), [], at, f"tensorflow.{wanted[0]}"
        )
    return _imported(syntax, at, "tensorflow", wanted[0])


def spelt_in(syntax: Syntax, at: ast.AST, package: str, wanted: str) -> Spelling | None:
    """Write a name at the top of some other package."""
    for name in (ALIASES[package], package):
        bindings = syntax.scopes.bindings(name, at)
        if set(map(_imported_by, bindings)) == {package} and _is_bound_at(syntax, bindings, at):
            return Spelling(f"{name}.{wanted}", [], at, f"{package}.{wanted}")
    return _imported(syntax, at, package, wanted)


def _names(syntax: Syntax, file: File, at: ast.AST) -> Iterator[tuple[str, str]]:
    """Yield the names at a node that stand for TensorFlow or a part of it, with which part."""
    scopes, module = syntax.scopes, file.body(0).frame
    for name in _candidates(file):
        bindings = scopes.bindings(name, at)
        if scopes.home(name, at) is scopes.module:
            fulls = [o.name if type(o) is External else "" for o in lookup(module, name)]
        else:
            fulls = [_imported_by(binding) for binding in bindings]
        meanings = {"" if full == "tensorflow" else short_name(full) for full in fulls}
        meaning = meanings.pop() if len(meanings) == 1 else None
        if meaning is not None and (not bindings or _is_bound_at(syntax, bindings, at)):
            yield name, meaning


@remembered
def _candidates(file: File) -> list[str]:
    module = file.body(0).frame
    aliases = [
        name
        for name, bound in module.body.code.bindings.items()
        if module.terms[bound[0]][0] in (Tag.IMPORT, Tag.ATTR)
        and module.terms[bound[0]][2] in ("tensorflow", "v1", "v2", "data", "AUTOTUNE", "tf")
    ]
    return list(dict.fromkeys([*USUAL_NAMES, *aliases]))


def _imported_by(binding: ast.AST) -> str:
    if not isinstance(binding, ast.alias):
        return ""
    return binding.name if binding.asname else binding.name.partition(".")[0]


def _is_bound_at(syntax: Syntax, bindings: list[ast.AST], at: ast.AST) -> bool:
    first = syntax.statement_of(bindings[0])
    around = set(syntax.ancestors(at))
    tests = [up for up in syntax.ancestors(first) if isinstance(up, ast.If) and up not in around]
    is_alias = isinstance(bindings[0], ast.alias)
    if any("TYPE_CHECKING" in syntax.code(up.test) or not (up.orelse and is_alias) for up in tests):
        return False
    return (is_alias or len(bindings) == 1) and syntax.end(first) <= syntax.start(at)


def _imported(syntax: Syntax, at: ast.AST, package: str, wanted: str) -> Spelling | None:
    """Import it after the other imports, which may set it up."""
    scopes, top = syntax.scopes, syntax.top_statement(at)
    name = next((n for n in (ALIASES[package], package) if not scopes.bindings(n, at)), None)
    earlier = syntax.tree.body[: syntax.place(top)[1]]
    imports = [each for each in earlier if isinstance(each, ast.Import | ast.ImportFrom)]
    if name is None or scopes.reads(name, at) or not has_own_lines(syntax, [top, *imports][-1]):
        return None
    statement = f"import {package}" + f" as {name}" * (name != package)
    if imports:
        place, text = syntax.line_end(syntax.end(imports[-1])), f"\n{statement}"
    else:
        place, text = above_comments(syntax, top), f"{statement}\n"
    return Spelling(f"{name}.{wanted}", [Change(place, place, text)], at, f"{package}.{wanted}")
