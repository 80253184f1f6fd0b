"""Read the ranges of sizes for which an exported program holds."""

import re
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from textwrap import shorten
from typing import Any

import sympy
import torch
from torch.fx.experimental.symbolic_shapes import ShapeGuardPythonPrinter

from tensortune.core.quantities import listed
from tensortune.optimize.pytorch.exported_program import Exported
from tensortune.optimize.pytorch.source import Source
from tensortune.optimize.types import Arrays, TensorSpec

Bounds = Mapping[tuple[str, int], tuple[int, int | None]]
"""The least and the largest size, by an input's name and an axis."""
MIN_FREE = 2
"""torch gives this as the least size of any free axis, but lets a program take 0 and 1."""
MAX_GUARDS, LONGEST_GUARD = 4, 100
AXIS = r"([\w.]+)\.size\((\d+)\)"


def bounds_of(source: Source, examples: Sequence[Arrays], captured: Any = None) -> Bounds:
    """Return the ranges of a `.pt2`, within those of a program `captured` from the source.

    A captured range is widened to the examples, as the result is verified on them.
    """
    found = {}
    if isinstance(source.module, Exported):
        program = source.module.program
        values = [n.meta["val"] for n in program.module.graph.nodes if n.op == "placeholder"]
        found = _ranges(source.module.names, program.fed(values))
    if captured is not None:
        for (name, axis), (low, high) in _ranges(source.inputs, input_values(captured)).items():
            sizes = [each[name].shape[axis] for each in examples]
            least, most = found.get((name, axis), (0, sys.maxsize))
            found[name, axis] = max(least, min(low, *sizes)), min(most, max(high, *sizes))
    return {
        key: (low, high if high < sys.maxsize - 1 else None)
        for key, (low, high) in found.items()
        if low or high < sys.maxsize - 1
    }


def input_values(program: Any) -> list[Any]:
    """Return the fake tensors that stand for a captured program's inputs."""
    nodes = {node.name: node for node in program.graph.nodes}
    return [nodes[name].meta["val"] for name in program.graph_signature.user_inputs]


def _ranges(names: Iterable[str], values: Iterable[Any]) -> dict[tuple[str, int], tuple[int, int]]:
    found = {}
    for name, value in zip(names, values, strict=True):
        for axis, size in enumerate(value.shape if torch.is_tensor(value) else ()):
            if isinstance(size, torch.SymInt) and not size.node.expr.is_number:
                span = size.node.shape_env.bound_sympy(size.node.expr)
                low = int(span.lower) if span.lower > MIN_FREE else 0
                found[name, axis] = low, int(min(span.upper, sys.maxsize))
    return found


def describe_bounds(bounds: Bounds, guards: Iterable[str] = ()) -> list[str]:
    """Return the report's sentence on the bounds and the guards that are checked, if any."""
    parts = [
        f"axis {axis} of {name} is " + (f"at least {low}" if high is None else f"{low} to {high}")
        for (name, axis), (low, high) in bounds.items()
    ]
    parts += (f"`{shorten(each, LONGEST_GUARD)}`" for each in guards)
    return [f"As exported, it raises an error unless {listed(parts, len(parts))}."] if parts else []


def guards_to_check(
    source: Source, examples: Sequence[Arrays], captured: Any, required: Collection[Any]
) -> dict[str, Any]:
    """Return the guards that are no ranges and on which results depend, by their texts.

    These are the `required` ones, and inequalities, such as that a slice ends within its axis.
    The others tell kernels of strides and of the size 1. As with ranges, the examples overrule.
    """
    if isinstance(source.module, Exported):
        return {}
    sizes, axes = input_values(captured)[0].fake_mode.shape_env, axes_of(source, captured)
    printer = ShapeGuardPythonPrinter(sizes.var_to_sources, lambda s: s.name, sizes.var_to_sources)
    seen = [{n: each[name].shape[axis] for n, (name, axis) in axes.items()} for each in examples]
    found = {}
    limits = filter(_is_limit, (each.expr for each in sizes.guards))
    for guard in (*limits, *sorted(required, key=str)):
        is_open = guard.free_symbols <= axes.keys() and not sizes.bound_sympy(guard).lower
        if is_open and all(map(guard.subs, seen)):
            found[_readable(printer.doprint(guard), source.inputs)] = guard
    return found


def _is_limit(guard: Any) -> bool:
    """Whether it is an inequality, but none that only excludes a size of 1, as `w < h * w` does."""
    if getattr(guard, "rel_op", "") not in ("<", "<=", ">", ">="):
        return False
    least = guard.lts + 1 if guard.rel_op in ("<", ">") else guard.lts
    is_stride = set(sympy.Mul.make_args(guard.lts)) < set(sympy.Mul.make_args(guard.gts))
    return least != MIN_FREE and not is_stride


def axes_of(source: Source, captured: Any) -> dict[Any, tuple[str, int]]:
    """Return the input and the axis for which each symbol in a program's guards stands."""
    return {
        size.node._expr: (name, axis)
        for name, value in zip(source.inputs, input_values(captured), strict=True)
        for axis, size in enumerate(value.shape)
        if isinstance(size, torch.SymInt)
    }


def dropped_guards(
    source: Source,
    captured: Any = None,
    declared: Mapping[str, TensorSpec] | None = None,
    checked: Collection[str] = (),
) -> list[str]:
    """Name the export's conditions on sizes that are no ranges. They are code, and are not run.

    `declared` has the inputs as the result declares them.
    """
    if isinstance(source.module, Exported):
        stored = source.module.program.stored.get("guards_code") or []
        guards = {_readable(each, source.inputs) for each in stored}
    else:
        guards = {_readable(each, source.inputs) for each in getattr(captured, "_guards_code", ())}
        guards = {each for each in guards.difference(checked) if not _is_kept(each, declared or {})}
    if not guards:
        return []
    texts = sorted(guards, key=lambda text: (len(text), text))
    shown = listed([f"`{shorten(each, LONGEST_GUARD)}`" for each in texts], MAX_GUARDS)
    return [f"It drops the export's guards, and is not verified for sizes that break one: {shown}."]


def _is_kept(guard: str, declared: Mapping[str, TensorSpec]) -> bool:
    """Whether it is a range, or equates two axes that are declared with one name."""
    if found := re.fullmatch(f"{AXIS} == {AXIS}", guard):
        one, other = ((declared[found[n]].shape or ())[int(found[n + 1])] for n in (1, 3))
        return one is not None and one == other
    return re.fullmatch(rf"{AXIS} [<>]=? \d+|\d+ [<>]=? {AXIS}", guard) is not None


def _readable(guard: str, inputs: Sequence[str]) -> str:
    """Write `L['x'].size()[1]` as `x.size(1)`. A captured program has its inputs in `tensors`."""
    for number, name in enumerate(inputs):
        guard = guard.replace(f"L['tensors'][{number}]", name)
    return re.sub(r"L\['(\w+)'\]", r"\1", re.sub(r"\.size\(\)\[(\d+)\]", r".size(\1)", guard))
