"""Hide the comparisons that steer branches and checks from onnxslim, which guesses their results.

Its symbolic inference takes a free size to differ from any number, and to exceed a small one.
"""

from typing import Any

import onnx
from onnx.helper import make_node

from tensortune.optimize.targets.onnx.graphs import graphs_in, needed, refill
from tensortune.optimize.targets.onnx.size_guards import LOOKUP, is_check

GUESSED = ("Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Max", "Min")
UNKNOWN = "veil/unknown"


def hide_comparisons(model: Any) -> None:
    """Put each operand behind a choice between itself and itself, which a new input makes."""
    count = 0
    for graph in reversed(graphs_in(model.graph)):
        steering = needed(graph, filter(None, map(_condition, graph.node)), stop="Shape")
        nodes = []
        for node in graph.node:
            if node.op_type in GUESSED and node.output[0] in steering:
                for at, name in enumerate(node.input):
                    node.input[at], count = f"veil/{count}", count + 1
                    nodes.append(make_node("Where", [UNKNOWN, name, name], [node.input[at]]))
            nodes.append(node)
        if len(nodes) > len(graph.node):
            refill(graph.node, nodes)
    if count:
        unknown = onnx.helper.make_tensor_value_info(UNKNOWN, onnx.TensorProto.BOOL, [])
        model.graph.input.append(unknown)


def restore_comparisons(model: Any) -> None:
    """Remove the choices, and the input that makes them."""
    for node in (each for graph in graphs_in(model.graph) for each in graph.node):
        if node.op_type == "Where" and node.input[0] == UNKNOWN:
            node.CopyFrom(make_node("Identity", node.input[1:2], node.output))
    refill(model.graph.input, (each for each in model.graph.input if each.name != UNKNOWN))


def _condition(node: Any) -> str | None:
    if node.op_type == "If":
        return str(node.input[0])
    return node.input[1] if is_check(node) or node.name == LOOKUP else None
