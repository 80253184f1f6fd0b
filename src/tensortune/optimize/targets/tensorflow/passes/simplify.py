"""Fold constants and scales into weights, which no runtime can do while those are variables.

TensorFlow and ONNX Runtime do the rest of the usual clean-up whenever they load a model.
"""

from typing import Any

import numpy as np
import tensorflow as tf

from tensortune.core.quantities import counted
from tensortune.graph.formats.tf.references import node_name
from tensortune.graph.formats.tf.roles import FRAME_OPS
from tensortune.graph.inputs import Array
from tensortune.optimize.targets.tensorflow.ir.editor import Editor, needed
from tensortune.optimize.targets.tensorflow.ir.frozen_graph import FrozenGraph, output_shape
from tensortune.optimize.targets.tensorflow.ir.nodes import (
    control_inputs,
    data_inputs,
    definition,
    functions_named,
    make_node,
    output_types,
    plain_session,
)
from tensortune.optimize.targets.tensorflow.passes.per_request.rowwise_ops import BATCH_NORMS
from tensortune.optimize.targets.tensorflow.passes.split_matmul import regroup

v1 = tf.compat.v1
SMALL = 1024
"""In elements. A larger result is stored only if it is no larger than what it is made of."""
PRODUCTS = ("Conv2D", "DepthwiseConv2dNative", "MatMul")
SHIFTS = ("BiasAdd", "Add", "AddV2")
Affine = tuple[Any, Any]
"""A scale and a shift, each a number or one for each channel."""


def clean(frozen: FrozenGraph) -> FrozenGraph:
    """Drop identities, fold constants, undo permutations of columns, and fold batch norms."""
    editor = Editor(frozen)
    _drop_identities(editor)
    fold_constants(editor)
    editor = Editor(editor.finish(infers=False))
    regroup(editor)
    editor = Editor(editor.finish())
    _drop_identities(editor)
    editor = Editor(editor.finish(infers=False))
    readers = editor.readers()
    products = [node for node in editor.nodes.values() if node.op in PRODUCTS]
    count = sum(_fold_scales(editor, node, readers) for node in products)
    note = f"Folded fixed scales into the weights of {counted(count, 'layer')}."
    return editor.finish(note) if count else editor.finish()


def _drop_identities(editor: Editor) -> None:
    """Bypass identities, but not one behind a `Switch`, which tells which way was taken."""
    editor.rewire(
        {
            f"{node.name}:0": node.input[0]
            for node in editor.nodes.values()
            if node.op in ("Identity", "StopGradient")
            and not control_inputs(node)
            and editor.node(node.input[0]).op not in FRAME_OPS
            and output_shape(node) == editor.shape(node.input[0])
        }
    )


def fold_constants(editor: Editor, only_floats: bool = False) -> None:
    """Compute in one run all that follows from weights and constants alone."""
    sizes: dict[str, int] = {}
    for node in editor.nodes.values():
        if (size := _fixed_size(editor, node, sizes)) is not None:
            sizes[node.name] = size
    readers = (node for node in editor.nodes.values() if node.name not in sizes)
    read = dict.fromkeys(
        [*(each for node in readers for each in data_inputs(node)), *editor.ends()]
    )
    wanted = [
        each
        for each in read
        if node_name(each) in sizes and editor.node(editor.source(each)).input
        if editor.dtype(each).is_floating or not only_floats
    ]
    if not wanted:
        return
    part = v1.GraphDef(node=needed(editor.nodes, wanted), versions=editor.frozen.graph.versions)
    feeds = {f"{n.name}:0": editor.weights[n.name] for n in part.node if n.name in editor.weights}
    with tf.Graph().as_default(), plain_session() as session:
        tf.import_graph_def(part, name="")
        values = session.run(wanted, feeds)
    folded = {}
    for tensor, value in zip(wanted, values, strict=True):
        array = np.asarray(value, editor.dtype(tensor).as_numpy_dtype)
        store = editor.weight if array.size > SMALL else editor.constant
        folded[tensor] = store(f"{node_name(tensor)}/folded", array)
    editor.rewire(folded)


def _fixed_size(editor: Editor, node: Any, sizes: dict[str, int]) -> int | None:
    """Return the elements that a node gives, if they may be stored in its place."""
    producers = {node_name(each) for each in node.input}
    is_open = node.op in FRAME_OPS or (node.op == "Placeholder" and node.name not in editor.weights)
    if is_open or not producers <= sizes.keys() or definition(node.op).is_stateful:
        return None
    dtypes = output_types(node)
    counts = [tf.TensorShape(output_shape(node, n)).num_elements() for n in range(len(dtypes))]
    is_plain = all(each.is_numpy_compatible and not each.is_quantized for each in dtypes)
    if not is_plain or None in counts or any(functions_named(node)):
        return None
    size: int = sum(counts)
    return (
        size
        if not producers or size <= max(SMALL, sum(sizes[each] for each in producers))
        else None
    )


def _fold_scales(editor: Editor, node: Any, readers: dict[str, list[Any]]) -> bool:
    """Fold the scales and shifts behind a product, and return whether its weights changed.

    This leaves a product and a `BiasAdd`, which runtimes fuse.
    """
    weights, shape = editor.value(node.input[1]), output_shape(node)
    if weights is None or weights.dtype not in (np.float32, np.float64) or not shape:
        return False
    if not (channels := shape[-1]) or not _has_channels_last(node):
        return False
    scale, shift, chain = np.ones(channels), np.zeros(channels), [node]
    while len(following := readers[chain[-1].name]) == 1:
        step = _affine(editor, following[0], f"{chain[-1].name}:0", shape)
        if step is None or control_inputs(following[0]) or not np.isfinite(step[0]).all():
            break
        scale, shift = scale * step[0], shift * step[0] + step[1]
        chain += following
        if following[0].op in BATCH_NORMS and _has_by_products(following[0], readers):
            return False
    if [each.op for each in chain[1:]] in ([], ["BiasAdd"]):
        return False
    if is_scaled := bool(np.any(scale != 1)):
        node.input[1] = editor.weight(f"{node.name}/scaled", _scaled(node, weights, scale))
    bias = editor.weight(f"{node.name}/bias", shift.astype(weights.dtype))
    editor.put(make_node("BiasAdd", chain[-1].name, [node.name, bias], T=node.attr["T"]))
    return is_scaled


def _has_channels_last(node: Any) -> bool:
    return "data_format" not in node.attr or node.attr["data_format"].s == b"NHWC"


def _has_by_products(node: Any, readers: dict[str, list[Any]]) -> bool:
    read = {each for reader in readers[node.name] for each in data_inputs(reader)}
    return any(node_name(each) == node.name for each in read - {f"{node.name}:0"})


def _affine(editor: Editor, node: Any, tensor: str, shape: tuple[int | None, ...]) -> Affine | None:
    """Return what a node does to the tensor, if that is fixed and the same within each channel."""
    inputs = data_inputs(node)
    values = [editor.value(each) for each in inputs if each != tensor]
    fixed = [
        value.astype(float).ravel()
        for value in values
        if value is not None and value.dtype.kind == "f" and value.ndim <= len(shape)
        if value.size == 1 or value.shape[-1:] == (value.size,) == shape[-1:]
    ]
    if not fixed or len(fixed) != len(inputs) - 1 or not _has_channels_last(node):
        return None
    is_first = inputs[0] == tensor
    if node.op in BATCH_NORMS and is_first and not node.attr["is_training"].b:
        gamma, beta, mean, variance = fixed
        scale = gamma / np.sqrt(variance + node.attr["epsilon"].f)
        return scale, beta - mean * scale
    if node.op in SHIFTS:
        return 1, fixed[0]
    if node.op == "Sub":
        return (1, -fixed[0]) if is_first else (-1, fixed[0])
    if node.op == "RealDiv" and is_first and fixed[0].all():
        return 1 / fixed[0], 0
    return (fixed[0], 0) if node.op == "Mul" else None


def _scaled(node: Any, weights: Array, scale: Array) -> Array:
    if node.op == "DepthwiseConv2dNative":
        scale = scale.reshape(weights.shape[2:])
    elif node.op == "MatMul" and node.attr["transpose_b"].b:
        scale = scale[:, None]
    return np.asarray(weights * scale, weights.dtype)
