"""Make an export raise an error for sizes outside the ranges for which it was captured."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from onnx.helper import make_node
from onnx.numpy_helper import from_array

from tensortune.optimize.targets.onnx.graphs import rename

LOOKUP = "size_outside_the_exported_range"
"""The node that fails, whose name the runtime's error gives."""


def require_bounds(graph: Any, bounds: Mapping[tuple[str, int], tuple[int, int | None]]) -> None:
    """ONNX has no exception, so an output waits for a lookup that any other size fails."""
    inputs = {each.name for each in graph.input}
    computed = [each.name for each in graph.output if each.name not in inputs]
    if not bounds or not computed:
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
    output, unchecked = computed[0], f"{computed[0]}/unchecked"
    rename(graph, {output: unchecked})
    next(each for each in graph.output if each.name == unchecked).name = output
    operands = [add("Unsqueeze", unchecked, [0]), zero]
    graph.node.extend([*nodes, make_node("Gather", operands, [output])])
