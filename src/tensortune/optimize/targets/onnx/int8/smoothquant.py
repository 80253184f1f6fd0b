"""Move the outliers of activations into the weights, before both are rounded to 8 bits.

An activation has one scale for all its channels. A few of a transformer's are many times as large
as the rest, which would be left with a few levels. This is the idea of SmoothQuant.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx.numpy_helper import from_array, to_array

from tensortune.graph.inputs import Array
from tensortune.optimize.targets.onnx.graphs import refill
from tensortune.optimize.targets.onnx.sessions import inner_values
from tensortune.optimize.types import Arrays

PRODUCTS = ("MatMul", "Gemm", "Attention")
OUTLIER = 4
"""How many times the median channel's peak the largest must reach, to be worth a node."""


def products(graph: Any) -> list[tuple[Any, Any]]:
    """Return the nodes that multiply by a matrix of weights, each with that matrix."""
    matrices = {
        each.name: each
        for each in graph.initializer
        if len(each.dims) == 2 and each.data_type == onnx.TensorProto.FLOAT
    }
    return [
        (node, matrices[node.input[1]])
        for node in graph.node
        if node.op_type in PRODUCTS and node.input[1] in matrices and not _flag(node, "transA")
    ]


def smooth(model: Any, samples: Sequence[Arrays]) -> int:
    """Scale outlying channels down, and the weights that read them up, which keeps the results.

    Return how many activations were changed.
    """
    graph, readers = model.graph, defaultdict(list)
    for node, matrix in products(graph):
        readers[node.input[0]].append((node, matrix))
    scalings = {}
    for name, peaks in _peaks(model, list(readers), samples).items():
        usual = np.median(peaks)
        if not 0 < OUTLIER * usual < peaks.max() < np.inf:
            continue
        factors = np.sqrt(np.maximum(peaks / usual, 1))  # Each side bears half of the excess.
        even, inverse = f"{name}/even", f"{name}/evening"
        graph.initializer.append(from_array(1 / factors, inverse))
        scalings[even] = onnx.helper.make_node("Mul", [name, inverse], [even], even)
        for node, matrix in readers[name]:
            scaled = to_array(matrix) * (factors if _flag(node, "transB") else factors[:, None])
            node.input[:2] = even, f"{node.output[0]}/weights"
            graph.initializer.append(from_array(scaled, node.input[1]))
    count, nodes = len(scalings), []
    for node in graph.node:
        nodes += [*(scalings.pop(name) for name in node.input if name in scalings), node]
    refill(graph.node, nodes)  # The quantiser drops the weights that nothing reads now.
    return count


def _peaks(model: Any, names: Sequence[str], samples: Sequence[Arrays]) -> dict[str, Array]:
    peaks: dict[str, Array] = {}
    for values in inner_values(model, names, samples):
        for name, value in zip(names, values, strict=True):
            peak = np.abs(value).max(axis=tuple(range(value.ndim - 1)), initial=0)
            peaks[name] = np.maximum(peaks.get(name, peak), peak)
    return peaks


def _flag(node: Any, name: str) -> bool:
    return any(each.name == name and each.i for each in node.attribute)
