"""Capture a model with `torch.export`, and decline one whose control flow that would freeze."""

import sys
import traceback
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import pairwise, product, starmap
from typing import Any

import sympy
import torch
from torch.fx.experimental.symbolic_shapes import GuardOnDataDependentSymNode, is_concrete_int

from tensortune.optimize.pytorch.axis_probes import Axis, resized
from tensortune.optimize.pytorch.exported_program import Exported
from tensortune.optimize.pytorch.flat_module import FlatModule
from tensortune.optimize.pytorch.references import plain_name
from tensortune.optimize.pytorch.source import Source, is_close
from tensortune.optimize.targets.onnx.interface import export_failure, free_axes
from tensortune.optimize.targets.pytorch.bounds import axes_of, input_values
from tensortune.optimize.targets.pytorch.libraries import TRUSTED, is_own, package_of
from tensortune.optimize.targets.pytorch.syntax import Line, is_raising_check, statement_at
from tensortune.optimize.types import Arrays, Artifact, Inapplicable

FreeAxes = Mapping[str, Mapping[int, str]]
SYMBOLIC = (torch.SymBool, torch.SymInt, torch.SymFloat)
CONVERSIONS = ("__bool__", "__int__", "__index__", "__float__")
ROUNDING = 1e-4
ASSERTION = torch.ops.aten._assert_scalar.default
"""The translation to ONNX leaves it out."""


def capture(source: Source, example: Arrays, original: Artifact) -> tuple[Any, set[Any]]:
    """Return a program with the original's free axes, and guards that its result must check.

    Left to capture a model itself, `torch.onnx.export` would go on to freeze its branches.
    """
    if any(isinstance(each, torch.jit.ScriptModule) for each in source.module.modules()):
        raise Inapplicable("it holds TorchScript, whose branches torch.export would freeze")
    flat = FlatModule(source, list(map(plain_name, original.outputs)))
    free = {name: free_axes(name, original.inputs[name]) for name in source.inputs}
    if isinstance(source.module, Exported):  # Its author has settled which sizes it takes.
        return _export(flat, source.tensors(example), free), set()
    with _size_conversions() as branches:
        program = _export(flat, source.tensors(example), free)
    return program, branches | _guards_for_size_one(program, flat, source, example, free)


def _export(flat: FlatModule, tensors: Mapping[str, Any], free: FreeAxes) -> Any:
    shapes = tuple(dict.fromkeys(axes, torch.export.Dim.AUTO) for axes in free.values())
    try:
        return torch.export.export(
            flat, tuple(tensors.values()), dynamic_shapes=(shapes,), strict=False
        )
    except Inapplicable:
        raise
    except Exception as error:
        place: object = "it"
        for frame, number in traceback.walk_tb(error.__traceback__):
            if is_own(package := package_of(frame)) or package in TRUSTED:
                place = Line(frame.f_code.co_filename, number)
        if isinstance(error, GuardOnDataDependentSymNode):
            raise _frozen(place, "tensor values") from error
        raise export_failure(error, place) from error


@contextmanager
def _size_conversions() -> Iterator[set[Any]]:
    """Yield the guards by which libraries turn a free size into a Python value. Decline own code.

    For example:

        if x.size(1) == 1:  # or: for step in range(x.size(1))
            return self.step(x)

    The program's guards would not do: they leave out the size 1, and mix in those of kernels.
    """
    branches = set[Any]()

    def watching(convert: Any) -> Any:
        def watched(value: Any) -> Any:
            frame = sys._getframe(1)
            package, line = package_of(frame), Line(frame.f_code.co_filename, frame.f_lineno)
            is_free = value.node.is_symbolic() and value.node.expr.free_symbols
            is_watched = is_free and (is_own(package) or package in TRUSTED)
            if not is_watched or is_raising_check(statement_at(line)):
                return convert(value)
            if is_own(package):
                raise _frozen(line, "a shape" if value.node.has_hint() else "tensor values")
            known = len(guards := value.node.shape_env.guards)
            result = convert(value)
            branches.update(guard.expr for guard in guards[known:])
            return result

        return watched

    with ExitStack() as undo:
        for kind, name in product(SYMBOLIC, CONVERSIONS):
            if convert := vars(kind).get(name):
                setattr(kind, name, watching(convert))
                undo.callback(setattr, kind, name, convert)
        yield branches


def require_free_sizes(program: Any, source: Source, original: Artifact) -> None:
    """Decline a program that holds only where a free size solves an equation.

    Translating it to ONNX may add such a guard, as for adaptive pooling, so call this afterwards.
    For example:

        for step in x.unbind(1):  # or: in x.split(16, dim=1)
            state = self.cell(step, state)
    """
    if isinstance(source.module, Exported):
        return
    values = input_values(program)
    for name, value in zip(source.inputs, values, strict=True):
        for axis in free_axes(name, original.inputs[name]):
            if is_concrete_int(value.size(axis)):
                raise Inapplicable(f"torch.export would fix the size of axis {axis} of {name}")
    for guard in values[0].fake_mode.shape_env.guards:
        if guard.expr.is_Equality and len(symbols := guard.expr.free_symbols) == 1:
            equation = " == ".join(map(str, guard.expr.args)).replace(str(*symbols), "n")
            raise Inapplicable(f"torch.export would assume `{equation}` of a free size n")


def _guards_for_size_one(
    program: Any, flat: FlatModule, source: Source, example: Arrays, free: FreeAxes
) -> set[Any]:
    """Run the program where axes have size 1, as none of its guards shows whether it holds there.

    Decline one that misses a library's short cut for one token. Return equations for the tied axes
    that must not broadcast, as the program takes the size of one for that of all.
    """
    ties = defaultdict[str, list[Axis]](list)
    for name, axes in free.items():
        for axis, word in axes.items():
            ties[word].append((name, axis))
    module = program.module(check_guards=False)
    for node in module.graph.find_nodes(op="call_function", target=ASSERTION):
        module.graph.erase_node(node)
    module.recompile()

    def differs(axes: Iterable[Axis], is_validated: bool) -> bool:
        module.validate_inputs = is_validated  # The result checks ranges, but no ties.
        arrays = resized(example, dict.fromkeys(axes, 1))
        with suppress(Exception):  # Then one of them rejects that size.
            results = [each(*source.tensors(arrays).values()) for each in (module, flat)]
            return not all(is_close(a, b, ROUNDING) for a, b in zip(*results, strict=True))
        return False

    equations = set[Any]()
    for word, tie in ties.items():
        if differs(tie, is_validated=True):
            raise Inapplicable(f"torch.export's program is wrong where the axis {word} has size 1")
        if len(tie) > 1 and any(differs([axis], is_validated=False) for axis in tie):
            sizes = (size for size, axis in axes_of(source, program).items() if axis in tie)
            equations.update(starmap(sympy.Eq, pairwise(sizes)))
    return equations


def _frozen(place: object, cause: str) -> Inapplicable:
    return Inapplicable(f"{place} depends on {cause} in a way that torch.export would freeze")
