"""Take the inputs that are equal for all items of a request as one row."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx.helper import make_node
from onnx.numpy_helper import from_array

from tensortune.optimize.targets.onnx.graphs import refill, rename


def take_one_row(graph: Any, names: Sequence[str]) -> None:
    """Make these inputs take one row, which the graph repeats for each item of another input.

    It is harmless to do this twice.
    """
    batched = [v for v in graph.input if _axes(v) and not _axes(v)[0].HasField("dim_value")]
    others = [value for value in graph.input if value.name not in names]
    for value in (each for each in batched if each.name in names):
        name, items = value.name, _items(others, _axes(value)[0].dim_param)
        _axes(value)[0].dim_value = 1
        if items:
            rename(graph, {name: f"{name}/repeated"})
            value.name = name
            _repeat(graph, name, len(_axes(value)), *items)


def _items(inputs: Sequence[Any], word: str) -> tuple[str, int] | None:
    """Return the axis that has the same name, or else a first one that is free."""
    axes = [(each.name, at, axis) for each in inputs for at, axis in enumerate(_axes(each))]
    tied = [(name, at) for name, at, axis in axes if word and axis.dim_param == word]
    free = [(name, at) for name, at, axis in axes if not at and not axis.HasField("dim_value")]
    return next(iter(tied + free), None)


def _axes(value: Any) -> Any:
    return value.type.tensor_type.shape.dim


def _repeat(graph: Any, name: str, rank: int, items: str, axis: int) -> None:
    """Expand an input's row to the size of an axis of the input `items`."""
    position, ones, shape, rows, wanted = (
        f"{name}/{part}" for part in ("position", "ones", "shape", "rows", "wanted")
    )
    nodes = [
        make_node("Constant", [], [position], value=from_array(np.array([axis], np.int64))),
        make_node("Constant", [], [ones], value=from_array(np.ones(rank - 1, np.int64))),
        make_node("Shape", [items], [shape]),
        make_node("Gather", [shape, position], [rows]),
        make_node("Concat", [rows, ones], [wanted], axis=0),
        make_node("Expand", [name, wanted], [f"{name}/repeated"]),
    ]
    refill(graph.node, [*nodes, *graph.node])
