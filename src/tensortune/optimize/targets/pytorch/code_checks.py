"""Find the checks of the inputs in a model's own Python functions, by seeing which of them run."""

import ast
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from types import CodeType, FrameType
from typing import Any

import numpy as np
import torch

from tensortune.optimize.pytorch.axis_probes import result_of
from tensortune.optimize.pytorch.source import Source, leaves
from tensortune.optimize.targets.pytorch.checks import Check
from tensortune.optimize.targets.pytorch.libraries import is_own
from tensortune.optimize.targets.pytorch.syntax import Line, defines, is_assertion, parsed
from tensortune.optimize.types import Arrays

NOTHING, SIZES, VALUES = range(3)
"""What of the inputs an expression reads."""
READ_SIZES = ("shape", "size", "numel", "nelement", "len")
NEVER_VARY = """dtype device dim ndim is_floating_point is_cuda requires_grad training isinstance
    is_tensor hasattr type keys""".split()
Readings = dict[str, int]


def in_code(source: Source, examples: Sequence[Arrays]) -> list[Check]:
    """Return the checks that read the inputs, in those of the model's own functions that run.

    For example:

        if x.isnan().any():
            raise ValueError("NaN")
    """
    if isinstance(source.module, torch.jit.ScriptModule):
        return []
    seen = _functions_run(source, examples)
    codes = {n: c for c in seen for n in ast.walk(parsed(c.co_filename)) if defines(n, c)}
    functions = {node: seen[code] for node, code in codes.items()}
    for _ in range(3):  # A number that was read from a tensor may be handed on.
        for function, readings in functions.items():
            _follow(function, readings, functions)
    return [
        Check(Line(codes[function].co_filename, number), reading == VALUES)
        for function, readings in functions.items()
        for number, reading in _checks(function.body, readings, NOTHING)
        if reading
    ]


def _functions_run(source: Source, examples: Sequence[Arrays]) -> dict[CodeType, Readings]:
    """Return the functions that the examples run, each with the variables that held tensors."""
    seen = defaultdict[CodeType, Readings](dict)

    def watch(frame: FrameType, event: str, _: Any) -> None:
        if event in ("call", "return") and is_own(frame.f_globals.get("__name__")):
            names = [name for name, value in frame.f_locals.items() if _holds_tensor(value)]
            seen[frame.f_code] |= dict.fromkeys(names, VALUES)

    before = sys.getprofile()
    for example in examples:
        sys.setprofile(watch)
        try:
            result_of(source, example)
        finally:
            sys.setprofile(before)
        if not seen:
            break
    return dict(seen)


def _holds_tensor(value: Any) -> bool:
    try:
        return any(
            isinstance(leaf, torch.Tensor | np.ndarray) and not isinstance(leaf, torch.nn.Parameter)
            for _, leaf in leaves("", value)
        )
    except (AttributeError, RecursionError):  # It is half made, or holds itself.
        return False


def _follow(function: ast.AST, readings: Readings, others: dict[ast.FunctionDef, Readings]) -> None:
    """Propagate what is read of the inputs through a function's assignments and calls."""

    def add(table: Readings, name: str, value: ast.AST | None) -> None:
        table[name] = max(table.get(name, NOTHING), _reading(value, readings))

    for node in ast.walk(function):
        if isinstance(node, ast.Call):
            name = ast.unparse(node.func).rpartition(".")[2]
            for callee in (each for each in others if each.name == name):
                names = [each.arg for each in callee.args.args if each.arg not in ("self", "cls")]
                pairs = [*zip(names, node.args, strict=False)]
                for parameter, value in pairs + [(k.arg or "", k.value) for k in node.keywords]:
                    add(others[callee], parameter, value)
        for target in getattr(node, "targets", [getattr(node, "target", None)]):
            for part in ast.walk(target) if target else ():
                is_stored = isinstance(getattr(part, "ctx", None), ast.Store)
                if is_stored and isinstance(part, ast.Name | ast.Attribute):
                    given = getattr(node, "value", None) or getattr(node, "iter", None)
                    add(readings, ast.unparse(part), given)


def _reading(node: ast.AST | None, readings: Readings) -> int:
    """Return whether an expression reads the inputs' `VALUES`, only their `SIZES`, or `NOTHING`."""
    match node:
        case None | ast.Compare(ops=[ast.Is() | ast.IsNot()]):
            return NOTHING
        case ast.Compare(ast.Constant(str()), [ast.In() | ast.NotIn()]):
            return NOTHING
        case ast.Name() | ast.Attribute() if ast.unparse(node) in readings:
            return readings[ast.unparse(node)]
    head = node.func if isinstance(node, ast.Call) else node
    word = getattr(head, "attr", None) or getattr(head, "id", None)
    most = NOTHING if word in NEVER_VARY else SIZES if word in READ_SIZES else VALUES
    parts = (_reading(each, readings) for each in ast.iter_child_nodes(node))
    return min(most, max(parts, default=NOTHING))


def _checks(body: Sequence[Any], readings: Readings, around: int) -> Iterator[tuple[int, int]]:
    """Yield each check's line, and what the conditions that lead to it read."""
    for node in body:
        test = _reading(getattr(node, "test", getattr(node, "subject", None)), readings)
        if isinstance(node, ast.Raise):
            yield node.lineno, around
        elif isinstance(node, ast.Assert):
            yield node.lineno, test
        elif isinstance(node, ast.Expr) and is_assertion(node.value):
            yield node.lineno, _reading(node.value, readings)
        elif not isinstance(node, ast.FunctionDef | ast.ClassDef):
            for name in ("body", "orelse", "finalbody", "cases"):
                yield from _checks(getattr(node, name, ()), readings, max(test, around))
            if isinstance(node, ast.If) and isinstance(node.body[-1], ast.Return):
                around = max(around, test)
