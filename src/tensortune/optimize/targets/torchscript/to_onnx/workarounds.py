"""Work around the faults of PyTorch's tracing exporter, which are mostly in branches and loops.

Verification would miss them on a side, or at a size, that no sample reaches.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from typing import Any

import torch
from onnx.helper import make_node
from torch.onnx.symbolic_helper import _get_const
from torch.onnx.symbolic_opset10 import div
from torch.onnx.symbolic_opset13 import unflatten

from tensortune.optimize.targets.onnx.graphs import graphs_in


@contextmanager
def replace_operators(opset: int, is_scripted: bool) -> Iterator[None]:
    """Register our translations during the block.

    A plain trace keeps the exporter's `//`, which the optimisers' patterns expect on sizes.
    """
    divisions = ("aten::floor_divide", "aten::floordiv") if is_scripted else ()
    operators = {"aten::unflatten": _unflatten, **dict.fromkeys(divisions, _floor_divide)}
    with ExitStack() as undo:
        for name, translate in operators.items():
            torch.onnx.register_custom_op_symbolic(name, translate, opset)
            undo.callback(torch.onnx.unregister_custom_op_symbolic, name, opset)
        yield


def _floor_divide(graph: Any, one: Any, other: Any) -> Any:
    """Translate `//`. The exporter's own rounds toward zero, so `-(-n // 2)` would round down."""
    return div(graph, one, other, graph.op("Constant", value_s="floor"))


def _unflatten(graph: Any, tensor: Any, dim: Any, sizes: Any) -> Any:
    """Translate `unflatten` without losing the rank, which `nn.MultiheadAttention` then needs."""
    if (rank := tensor.type().dim()) is None:
        return unflatten(graph, tensor, dim, sizes)
    shape, split = graph.op("Shape", tensor), int(_get_const(dim, "i", "dim")) % rank

    def size(axis: int) -> Any:
        return graph.op("Gather", shape, graph.op("Constant", value_t=torch.tensor([axis])))

    parts = [sizes if axis == split else size(axis) for axis in range(rank)]
    return graph.op("Reshape", tensor, graph.op("Concat", *parts, axis_i=0))


def repair_subgraphs(graph: Any) -> None:
    """Give each subgraph's results nodes of their own, and clear its declared sizes.

    onnxruntime leaves a result unwritten if it is listed twice, or is a weight. The sizes are those
    of a loop's first iteration, which later ones outgrow.
    """
    numbers = count()
    for block in graphs_in(graph)[1:]:
        for result in block.output:
            own = f"block/result_{next(numbers)}"
            block.node.append(make_node("Identity", [result.name], [own]))
            result.name = own
        for value in (*block.input, *block.output):
            if value.type.HasField("tensor_type"):
                for axis in value.type.tensor_type.shape.dim:
                    axis.Clear()
        block.ClearField("value_info")
