"""Make an export raise an error for sizes outside the ranges for which it was captured."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from onnx.helper import make_node
from onnx.numpy_helper import from_array

from tensortune.graph.inputs import USUAL_AXIS
from tensortune.optimize.targets.onnx.graphs import needed, refill, rename

LOOKUP = "size_outside_the_exported_range"
"""The node that fails, whose name the runtime's error gives."""


def is_check(node: Any) -> bool:
    """Whether this is a traced export's check of its sizes: a lookup of an index in itself."""
    return bool(node.op_type == "Gather" and node.input[0] == node.input[1])


def require_bounds(graph: Any, bounds: Mapping[tuple[str, int], tuple[int, int | None]]) -> None:
    """Add a lookup that fails for any size outside the bounds, as ONNX has no exception.

    One input or output is copied by the lookup's result, so that no optimiser can drop it.
    """
    if not bounds or not (port := _smallest_port(graph)):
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
