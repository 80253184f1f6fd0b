"""Read the ranges of sizes for which an exported program holds."""

import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from textwrap import shorten
from typing import Any

import torch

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


def describe_bounds(bounds: Bounds) -> list[str]:
    """Return the report's sentence on the bounds, if there are any."""
    parts = [
        f"axis {axis} of {name} is " + (f"at least {low}" if high is None else f"{low} to {high}")
        for (name, axis), (low, high) in bounds.items()
    ]
    return [f"As exported, it raises an error unless {listed(parts)}."] if parts else []


def dropped_guards(
    source: Source, captured: Any = None, declared: Mapping[str, TensorSpec] | None = None
) -> list[str]:
    """Name the export's conditions on sizes that are no ranges. They are code, and are not run.

    `declared` has the inputs as the result declares them.
    """
    if isinstance(source.module, Exported):
        stored = source.module.program.stored.get("guards_code") or []
        guards = {_readable(each, source.inputs) for each in stored}
    else:
        guards = {_readable(each, source.inputs) for each in getattr(captured, "_guards_code", ())}
        guards = {each for each in guards if not _is_kept(each, declared or {})}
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
