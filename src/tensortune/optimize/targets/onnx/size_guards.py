"""Make an export raise an error for sizes other than those for which it was captured."""

import math
from collections.abc import Callable, Collection, Mapping
from functools import reduce
from typing import Any

import numpy as np
from onnx.helper import make_node
from onnx.numpy_helper import from_array

from tensortune.graph.inputs import USUAL_AXIS
from tensortune.optimize.targets.onnx.graphs import needed, refill, rename
from tensortune.optimize.types import Inapplicable

LOOKUP = "size_outside_the_exported_range"
"""The node that fails, whose name the runtime's error gives."""
ARITHMETIC = {"Add": "Add", "Mul": "Mul", "Max": "Max", "Min": "Min", "Mod": "Mod"}
ARITHMETIC |= {"PythonMod": "Mod", "And": "Max", "Or": "Min"}
"""ONNX's operators for those of a guard. A condition counts as by how much it is missed."""


def is_check(node: Any) -> bool:
    """Whether this is a traced export's check of its sizes: a lookup of an index in itself."""
    return bool(node.op_type == "Gather" and node.input[0] == node.input[1])


def require_bounds(
    graph: Any,
    bounds: Mapping[tuple[str, int], tuple[int, int | None]],
    guards: Collection[Any],
    axes: Mapping[Any, tuple[str, int]],
) -> None:
    """Add a lookup that fails for sizes outside the bounds or guards, as ONNX has no exception.

    `axes` has the input and the axis for each symbol of the guards.
    One input or output is copied by the lookup's result, so that no optimiser can drop it.
    """
    if not (bounds or guards) or not (port := _smallest_port(graph)):
        return
    nodes: list[Any] = []

    def add(operator: str, *operands: Any, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else constant(each) for each in operands]
        nodes.append(make_node(operator, names, [f"bounds/{len(nodes)}"], **attributes))
        return str(nodes[-1].output[0])

    def constant(value: int | list[int]) -> str:
        return add("Constant", value=from_array(np.array(value, np.int64)))

    excess = constant(0)
    for (name, axis), (low, high) in bounds.items():
        size = add("Gather", add("Shape", name), axis)
        beyond = [add("Sub", low, size)]
        if high is not None:
            beyond.append(add("Sub", size, high))
        excess = add("Max", excess, *beyond)
    for guard in guards:
        excess = add("Max", excess, _computed(guard, axes, add))
    zero = add("Gather", [0], excess, name=LOOKUP)  # Of the output, a GPU would give zeros.
    name, inner = port.name, f"{port.name}/guarded"
    rename(graph, {name: inner})
    port.name = name
    if port in graph.input:
        copy = make_node("Gather", [add("Unsqueeze", name, [0]), zero], [inner])
        refill(graph.node, [*nodes, copy, *graph.node])
    else:
        copy = make_node("Gather", [add("Unsqueeze", inner, [0]), zero], [name])
        graph.node.extend([*nodes, copy])


def _computed(term: Any, axes: Mapping[Any, tuple[str, int]], add: Callable[..., str]) -> Any:
    """Add the nodes for a part of a guard. A condition's value is positive if it does not hold."""
    if term.is_Integer:
        return int(term)
    if term in axes:
        name, axis = axes[term]
        return add("Gather", add("Shape", name), axis)
    kind, parts = type(term).__name__, [_computed(each, axes, add) for each in term.args]
    if kind in ARITHMETIC:
        return reduce(lambda *pair: add(ARITHMETIC[kind], *pair), parts)
    if kind in ("FloorDiv", "CleanDiv"):
        return add("Div", add("Sub", parts[0], add("Mod", *parts)), parts[1])
    if not term.is_Relational:
        raise Inapplicable(f"torch.export would assume something of a free size's `{kind}`")
    gap = add("Sub", *(parts[::-1] if ">" in term.rel_op else parts))
    if term.rel_op in ("==", "!="):
        return add("Abs", gap) if term.rel_op == "==" else add("Sub", 1, add("Abs", gap))
    return gap if "=" in term.rel_op else add("Add", gap, 1)


def _smallest_port(graph: Any) -> Any:
    """Return the cheapest to copy of the computed outputs and the inputs whose values they need."""
    inputs, outputs = ({each.name for each in side} for side in (graph.input, graph.output))
    names = (needed(graph, outputs, stop="Shape") & inputs) ^ outputs

    def size(port: Any) -> float:
        if not port.type.tensor_type.HasField("shape"):
            return math.inf
        return int(math.prod(n.dim_value or USUAL_AXIS for n in port.type.tensor_type.shape.dim))

    ports = [each for each in (*graph.input, *graph.output) if each.name in names]
    return min(ports, key=size, default=None)
