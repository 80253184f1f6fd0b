"""Split a product or a sum over concatenated columns into the request's part and the items'.

    concat([user, item], 1) @ w  ->  user @ w[:n] + item @ w[n:]

A permutation of the columns moves into the weights.
"""

from collections import defaultdict
from collections.abc import Container
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from tensortune.graph.inputs import Array
from tensortune.optimize.targets.tensorflow.ir.editor import Editor
from tensortune.optimize.targets.tensorflow.ir.nodes import control_inputs, data_inputs, make_node

SCALINGS = ("Add", "AddV2", "Sub", "Mul", "RealDiv")


class Block(NamedTuple):
    """Some columns of a matrix."""

    tensor: str
    places: Array
    """Of its columns, in the matrix that it is a part of."""


def regroup(editor: Editor, per_request: Container[str] = ()) -> int:
    """Split or reorder each product and sum that gains by it.

    Return how many products were split.
    """
    readers, splits = editor.readers(), 0
    for node in list(editor.nodes.values()):
        if node.op == "AddN":
            groups = _grouped(data_inputs(node), per_request)
            if len(groups) > 1:
                dtype = node.attr["T"]
                sums = [
                    editor.add("AddN", node.name, each, T=dtype, N=len(each)) for each in groups
                ]
                _become_total(editor, node, sums)
        elif node.op == "Sum" and _is_column_axis(editor, node.input[1]):
            if parts := _parts(editor, node.input[0], per_request):
                kept = {key: node.attr[key] for key in ("T", "Tidx", "keep_dims")}
                sums = [
                    editor.add("Sum", node.name, [each.tensor, node.input[1]], **kept)
                    for each in parts
                ]
                _become_total(editor, node, sums)
        elif node.op == "MatMul" and not node.attr["transpose_a"].b:
            weights = editor.value(node.input[1])
            if weights is not None and (parts := _parts(editor, node.input[0], per_request)):
                weights = weights.T if node.attr["transpose_b"].b else weights
                _multiply(editor, node, parts, weights, readers[node.name])
                splits += len(parts) > 1
    return splits


def _is_column_axis(editor: Editor, tensor: str) -> bool:
    axes = editor.value(tensor)
    return axes is not None and axes.size == 1 and axes.item() in (1, -1)


def _grouped(tensors: list[str], per_request: Container[str]) -> list[list[str]]:
    """Group the items' tensors, and then the request's. An empty group is left out."""
    groups = ([each for each in tensors if (each in per_request) == side] for side in (False, True))
    return [group for group in groups if group]


def _multiply(
    editor: Editor, node: Any, parts: list[Block], weights: Array, readers: list[Any]
) -> None:
    dtype, products = node.attr["T"], []
    for part in parts:
        share = editor.weight(f"{node.name}/weights", weights[part.places])
        products.append(editor.add("MatMul", node.name, [part.tensor, share], T=dtype))
    _become_total(editor, node, products)
    if len(parts) > 1 and len(readers) == 1 and _adds_bias(editor, adder := readers[0], weights):
        inputs = products[1], adder.input[1], *control_inputs(node)
        products[1] = editor.add("BiasAdd", adder.name, inputs, T=dtype)
        _become_total(editor, adder, products)


def _adds_bias(editor: Editor, node: Any, weights: Array) -> bool:
    bias = editor.value(node.input[1]) if node.op in ("BiasAdd", "Add", "AddV2") else None
    return bias is not None and bias.shape == weights.shape[1:]


def _become_total(editor: Editor, node: Any, terms: list[str]) -> None:
    op, kept = "AddV2" if len(terms) > 1 else "Identity", ("T", "_output_shapes")
    inputs = *terms, *control_inputs(node)
    editor.put(make_node(op, node.name, inputs, **{key: node.attr[key] for key in kept}))


def _parts(editor: Editor, matrix: str, per_request: Container[str]) -> list[Block]:
    """Return the items' columns and the request's, each joined. None if that changes nothing."""
    width = _width(editor, matrix)
    if not width or editor.source(matrix) in per_request:
        return []
    scalings: list[Any] = []
    while varying := _scaled_tensor(editor, editor.source(matrix), width):
        scalings.insert(0, editor.node(editor.source(matrix)))
        matrix = varying
    blocks, is_permuted = _blocks(editor, Block(matrix, np.arange(width)), per_request)
    places = defaultdict(list)
    for block in blocks:
        places[block.tensor in per_request].append(block.places)
    groups = _grouped([block.tensor for block in blocks], per_request)
    if len(groups) == 1 and not is_permuted:
        return []
    joined = (_joined(editor, group) for group in groups)
    parts = [
        Block(tensor, np.concatenate(places[side]))
        for tensor, side in zip(joined, sorted(places), strict=True)
    ]
    for node in scalings:
        parts = [_scale(editor, node, part) for part in parts]
    return parts


def _scaled_tensor(editor: Editor, tensor: str, width: int) -> str | None:
    """Return what a tensor is made of, if by a fixed number for each column, as in a batch norm."""
    node = editor.node(tensor)
    if node.op not in SCALINGS or control_inputs(node):
        return None
    for varying, fixed in permutations(node.input):
        value = editor.value(fixed)
        is_row = value is not None and value.shape in ((), (1,), (width,), (1, width))
        if is_row and editor.value(varying) is None and _width(editor, varying) == width:
            return str(varying)
    return None


def _scale(editor: Editor, node: Any, part: Block) -> Block:
    """Apply a fixed scaling to one part's columns.

    Folding it into the weights would round differently where a mean is large.
    """
    inputs = [
        part.tensor
        if (value := editor.value(each)) is None
        else editor.weight(f"{node.name}/share", value.ravel()[part.places % value.size])
        for each in node.input
    ]
    return Block(editor.add(node.op, node.name, inputs, T=node.attr["T"]), part.places)


def _joined(editor: Editor, tensors: list[str]) -> str:
    if len(tensors) == 1:
        return tensors[0]
    inputs = *tensors, editor.constant("columns/axis", 1)
    return editor.add(
        "ConcatV2", "columns", inputs, T=editor.dtype(tensors[0]), N=len(tensors), Tidx=tf.int32
    )


def _blocks(editor: Editor, whole: Block, per_request: Container[str]) -> tuple[list[Block], bool]:
    """Take concatenations and permutations of columns apart. Say if there was a permutation."""
    pending, blocks, is_permuted = [whole], [], False
    while pending:
        tensor, places = pending.pop()
        node = editor.node(tensor := editor.source(tensor))
        inputs = [] if tensor in per_request or control_inputs(node) else data_inputs(node)
        widths = [_width(editor, each) for each in inputs]
        on_columns = bool(inputs) and _is_column_axis(editor, inputs[-1])
        if node.op == "ConcatV2" and on_columns and all(widths[:-1]):
            shares = np.split(places, np.cumsum(widths[:-2]))
            pending += reversed(list(map(Block, inputs, shares)))
        elif node.op == "Reshape" and widths[:1] == [len(places)]:
            pending.append(Block(inputs[0], places))
        elif node.op == "GatherV2" and on_columns and _is_permutation(editor, *inputs[:2]):
            pending.append(
                Block(inputs[0], places[np.argsort(np.asarray(editor.value(inputs[1])))])
            )
            is_permuted = True
        else:
            blocks.append(Block(tensor, places))
    return blocks, is_permuted


def _is_permutation(editor: Editor, matrix: str, indices: str) -> bool:
    order, columns = editor.value(indices), np.arange(_width(editor, matrix))
    return order is not None and order.ndim == 1 and np.array_equal(np.sort(order), columns)


def _width(editor: Editor, tensor: str) -> int:
    """Return the width of a matrix, or 0 if that is unknown or it is no matrix."""
    shape = editor.shape(tensor) or ()
    return shape[1] or 0 if len(shape) == 2 else 0
