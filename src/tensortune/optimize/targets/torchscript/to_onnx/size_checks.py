"""Make an export's check of its assumed sizes cheap, or drop it where it cannot fail.

The check is a lookup of an index in itself, whose result is the start of a `Slice` of an output.
A `Shape` of an inner tensor that only the check reads would keep attention from being fused.
"""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx.helper import make_node
from onnx.numpy_helper import from_array, to_array

from tensortune.graph.inputs import Array
from tensortune.optimize.targets.onnx.graphs import needed, reads, refill
from tensortune.optimize.targets.onnx.size_guards import is_check

MAX_SIZES = 64
"""A constant with more values is no shape, so the inference needs only its type."""


def simplify_check(model: Any) -> None:
    graph = model.graph
    if (lookup := next(filter(is_check, graph.node), None)) is None:
        return
    _fold_fixed_sizes(model, lookup)
    if (guard := _guard(graph, lookup)) is None:
        return
    causes = needed(graph, lookup.input)
    if causes.isdisjoint(each.name for each in graph.input):
        guard.CopyFrom(make_node("Identity", guard.input[:1], guard.output, guard.name))
    else:
        _move_before_head(graph, guard)
    live = needed(graph, (each.name for each in graph.output))
    refill(graph.node, (node for node in graph.node if live.intersection(node.output)))


def _guard(graph: Any, lookup: Any) -> Any:
    """Return the `Slice` that makes an output wait for the lookup."""
    reached = set(lookup.output)
    for node in graph.node:
        if node.op_type == "Slice" and node.input[1] in reached:
            return node
        if node.op_type in ("Gather", "Unsqueeze", "Cast") and node.input[0] in reached:
            reached.update(node.output)
    return None


def _fold_fixed_sizes(model: Any, lookup: Any) -> None:
    """Replace each size that the check reads by a constant, if shape inference proves it."""
    graph, shapes = model.graph, _shapes(model)
    makers = {name: node for node in graph.node for name in node.output}
    own = needed(graph, lookup.input, stop="Shape")
    for node in (each for each in graph.node if each.op_type in ("Gather", "Slice")):
        shape, *indices = (makers.get(name) for name in node.input)
        if node.output[0] not in own or not shape or shape.op_type != "Shape" or shape.attribute:
            continue
        sizes = np.array(shapes.get(shape.input[0], ()), np.int64)
        if sizes.size and all(each and each.op_type == "Constant" for each in indices):
            taken = _taken(sizes, *(to_array(each.attribute[0].t) for each in indices if each))
            if taken.all():
                node.CopyFrom(make_node("Constant", [], node.output, value=from_array(taken)))


def _taken(sizes: Array, first: Array, *rest: Array) -> Array:
    """Evaluate a `Gather` of a shape, or a `Slice` with starts, ends, axes and steps."""
    if not rest:
        return np.asarray(sizes[first])
    return sizes[first.item() : rest[0].item() : rest[2].item() if rest[2:] else 1]


def _shapes(model: Any) -> Mapping[str, list[int]]:
    """Return what ONNX's inference proves, with 0 for a size that may vary."""
    graph, small = model.graph, []
    inputs = list(graph.input)
    for each in graph.initializer:
        if math.prod(each.dims) > MAX_SIZES:
            inputs.append(onnx.helper.make_tensor_value_info(each.name, each.data_type, each.dims))
        else:
            small.append(each)
    bare = onnx.helper.make_graph(graph.node, "bare", inputs, [], small)
    copy = onnx.helper.make_model(bare, opset_imports=model.opset_import)
    inferred = onnx.shape_inference.infer_shapes(copy, data_prop=True).graph
    return {
        value.name: [axis.dim_value for axis in value.type.tensor_type.shape.dim]
        for value in (*inferred.input, *inferred.value_info)
    }


def _move_before_head(graph: Any, guard: Any) -> None:
    """Move the slice before a last, widening linear layer.

    It copies its tensor, and a language model's logits are far larger than its states.
    """
    makers = {name: node for node in graph.node for name in node.output}
    weights = {each.name: list(each.dims) for each in graph.initializer}
    readers = Counter(name for node in graph.node for name in reads(node))
    readers.update(each.name for each in graph.output)
    head, name = list[Any](), guard.input[0]
    while (node := makers.get(name)) and node.op_type in ("Add", "MatMul") and readers[name] == 1:
        head.insert(0, node)
        name = next((each for each in node.input if each not in weights), "")
        if node.op_type == "MatMul":
            break
    sizes = weights.get(head[0].input[1], []) if head and head[0].op_type == "MatMul" else []
    if len(sizes) != 2 or sizes[0] >= sizes[1]:
        return
    moved = {node.output[0] for node in (*head, guard)}
    nodes = [node for node in graph.node if node.output[0] not in moved - {guard.output[0]}]
    after = 1 + next(n for n, node in enumerate(nodes) if node.output[0] == guard.output[0])
    guard.input[0], head[0].input[0] = name, f"{name}/checked"
    head[-1].output[0], guard.output[0] = guard.output[0], f"{name}/checked"
    refill(graph.node, [*nodes[:after], *head, *nodes[after:]])
