"""Read a model's Python source, to tell what the statement at a line is for."""

import ast
import linecache
import re
from functools import cache
from pathlib import Path
from types import CodeType
from typing import NamedTuple, TypeGuard

from tensortune.core.files import shown_path

REPORTS = re.compile(
    r"(^|\.)(print|warn\w*|(\w*_)?(assert|check|validate)(_\w+)?)$|(^|\.)_?(logger|logging)\."
)
ASSERTIONS = re.compile(r"(^|\.)(_?assert(_\w+)?|_check(_\w+)?|torch_compilable_check)$")


class Line(NamedTuple):
    file: str
    number: int

    def __str__(self) -> str:
        path = Path(self.file)
        if "site-packages" in path.parts:
            path = Path(*path.parts[path.parts.index("site-packages") + 1 :])
        return f"{shown_path(path)}:{self.number}" if self.number else self.file


def parsed(file: str) -> ast.Module:
    """Return a file's syntax tree. Code without a source has an empty one."""
    return ast.parse("".join(linecache.getlines(file)))


def codes_in(code: CodeType) -> list[CodeType]:
    """Return a code object and those of the functions nested in it, outer ones first."""
    codes = [code]
    for outer in codes:
        codes += (each for each in outer.co_consts if isinstance(each, CodeType))
    return codes


def defines(node: ast.AST, code: CodeType) -> TypeGuard[ast.FunctionDef]:
    """Whether the node is the `def` of this code, which starts at its first decorator."""
    if not isinstance(node, ast.FunctionDef) or node.name != code.co_name:
        return False
    return min([node.lineno, *(n.lineno for n in node.decorator_list)]) == code.co_firstlineno


@cache
def _statements(file: str) -> dict[int, ast.stmt]:
    found: dict[int, ast.stmt] = {}
    for node in ast.walk(parsed(file)):
        if isinstance(node, ast.stmt):
            for number in range(node.lineno, (node.end_lineno or 0) + 1):
                shares_header = number in found and found[number].lineno == node.lineno
                found[number] = found[number] if shares_header else node
    return found


def statement_at(line: Line) -> ast.stmt | None:
    """Return the innermost statement that spans the line."""
    return _statements(line.file).get(line.number)


def start_of(line: Line) -> Line:
    """Return the first line of the statement that spans this one."""
    return Line(line.file, getattr(statement_at(line), "lineno", line.number))


def is_check(node: ast.AST | None) -> bool:
    """Whether a statement can only raise or report, so that no result depends on what it finds.

    For example:

        if x.size(1) > 100:
            warnings.warn("That is long")
    """
    if isinstance(node, ast.If):
        return surviving_side(node) is not None
    return _only_reports(node)


def is_raising_check(node: ast.AST | None) -> bool:
    """Whether it is an `assert`, or an `if` of which one side ends in `raise`."""
    if isinstance(node, ast.If):
        return any(isinstance(last, ast.Raise) for last in (node.body[-1], *node.orelse[-1:]))
    return isinstance(node, ast.Assert)


def is_assertion(node: ast.AST) -> bool:
    """Whether it calls a library to check something, as `torch._assert` and `torch._check` do."""
    name = ast.unparse(node.func) if isinstance(node, ast.Call) else ""
    return ASSERTIONS.search(name) is not None


def surviving_side(node: ast.If) -> bool | None:
    """Return what the test of a check gives for valid inputs, and None if the `if` is no check."""
    if isinstance(node.body[-1], ast.Raise):
        return False
    if node.orelse and isinstance(node.orelse[-1], ast.Raise):
        return True
    return False if _only_reports(node) else None


def _only_reports(node: ast.AST | None) -> bool:
    if isinstance(node, ast.If):
        sides = [side for side in (node.body, node.orelse) if side]
        return all(isinstance(s[-1], ast.Raise) or all(map(_only_reports, s)) for s in sides)
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        return REPORTS.search(ast.unparse(node.value.func)) is not None
    return isinstance(node, ast.Assert | ast.Raise | ast.Pass)


def unpacks(line: Line) -> bool:
    """Whether the line unpacks a fixed number of values, as `q, k, v = x.chunk(3)` does."""
    node = statement_at(line)
    if not isinstance(node, ast.Assign) or not isinstance(node.targets[0], ast.Tuple | ast.List):
        return False
    is_starred = any(isinstance(each, ast.Starred) for each in node.targets[0].elts)
    return not is_starred and not isinstance(node.value, ast.Tuple)


def is_loop(line: Line) -> bool:
    return isinstance(statement_at(line), ast.For | ast.While)


def is_negated(line: Line) -> bool:
    test = getattr(statement_at(line), "test", None)
    return isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not)


def is_compound(line: Line) -> bool:
    """Whether the statement's condition has several parts."""
    node = statement_at(line)
    parts = ast.walk(getattr(node, "test", node)) if node else ()
    return any(isinstance(each, ast.BoolOp) or len(getattr(each, "ops", ())) > 1 for each in parts)
