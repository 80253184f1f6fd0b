"""Cure what PyTorch's tracing exporter gets wrong in branches and loops.

Verification would miss these faults on a side, or at a size, that no sample reaches.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from typing import Any

import torch
from onnx.helper import make_node
from torch.onnx.symbolic_opset10 import div

from tensortune.optimize.targets.onnx.graphs import graphs_in

FLOOR_DIVISIONS = ("aten::floor_divide", "aten::floordiv")


@contextmanager
def flooring(opset: int) -> Iterator[None]:
    """The exporter's own `//` rounds toward zero, so `-(-n // 2)` would round down."""

    def divide(graph: Any, one: Any, other: Any) -> Any:
        return div(graph, one, other, graph.op("Constant", value_s="floor"))

    with ExitStack() as undo:
        for name in FLOOR_DIVISIONS:
            torch.onnx.register_custom_op_symbolic(name, divide, opset)
            undo.callback(torch.onnx.unregister_custom_op_symbolic, name, opset)
        yield


def mend_blocks(graph: Any) -> None:
    """onnxruntime leaves a block's result unwritten if it is listed twice, or is a weight.

    The sizes that a block declares are those of a loop's first turn, which later ones outgrow.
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
