"""Which operators compute each row of their results from the same row of their inputs."""

import math
from typing import Any

import numpy as np

from tensortune.graph.formats.tf import roles
from tensortune.graph.ir import Shape
from tensortune.optimize.targets.tensorflow.ir.editor import Editor
from tensortune.optimize.targets.tensorflow.ir.frozen_graph import output_shape
from tensortune.optimize.targets.tensorflow.ir.nodes import data_inputs

BY_FIRST_INPUT = set(
    f"""{roles.POINTWISE} {roles.POOLS} Identity StopGradient Snapshot CheckNumerics Cast ZerosLike
    OnesLike BiasAdd Conv2D Conv3D DepthwiseConv2dNative ResizeBilinear
    ResizeNearestNeighbor""".split()
)
BROADCASTING = set(roles.BROADCASTING.split())
ALONG_AXES = "Sum Mean Max Min Prod All Any ArgMax ArgMin Cumsum Cumprod ReverseV2".split()
BATCH_NORMS = ("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3")


def row_inputs(editor: Editor, node: Any) -> list[int]:
    """Return the positions of the inputs whose rows become the results' rows.

    Any other input counts alike for each row. There are none if the operator is not known to keep
    rows apart.
    """
    inputs, attr, shape = data_inputs(node), node.attr, output_shape(node)
    if not inputs or not shape:
        return []
    shapes, every = [editor.shape(each) for each in inputs], list(range(len(inputs)))
    rank = len(shapes[0] or ())

    def spares_rows(position: int, rank: int) -> bool:
        axes = editor.value(inputs[position])
        return axes is not None and rank > 0 and bool(np.all(axes % rank))

    def starts_with(position: int, first: Any) -> bool:
        value = editor.value(inputs[position])
        return value is not None and bool(np.all(value[0] == first))

    match node.op:
        case op if op in BROADCASTING or (op == "BatchMatMulV2" and len(shape) > 2):
            full = [n for n, each in enumerate(shapes) if each and len(each) == len(shape)]
            return [] if None in shapes else full
        case "AddN" | "Select":
            return every if all(shapes) else []
        case "ConcatV2":
            return every[:-1] if spares_rows(-1, len(shape)) else []
        case "Pack":
            return every if attr["axis"].i % len(shape) else []
        case "LookupTableFindV2":
            return [1] if shapes[2] == () else []
        case "Split":
            return [1] if spares_rows(0, len(shape)) else []
        case "GatherV2" if attr["batch_dims"].i:
            return [0, 1] if attr["batch_dims"].i > 0 else []
        case "GatherV2" if (axis := editor.value(inputs[2])) is not None and rank:
            if axis % rank:
                return [0]
            return [1] if shapes[1] else []
        case "Einsum":
            return _einsum_rows(attr["equation"].s.decode())
        case op if op in ALONG_AXES:
            keeps = spares_rows(1, rank)
        case op if op in BATCH_NORMS:
            keeps = not attr["is_training"].b
        case "MatMul":
            keeps = not attr["transpose_a"].b
        case "Softmax" | "LogSoftmax" | "TopKV2":
            keeps = len(shape) > 1
        case "OneHot":
            keeps = bool(attr["axis"].i % len(shape))
        case "Unpack":
            keeps = bool(attr["axis"].i % (len(shape) + 1))
        case "SplitV":
            keeps = spares_rows(2, rank)
        case "ExpandDims":
            keeps = spares_rows(1, len(shape))
        case "Squeeze":
            axes = attr["squeeze_dims"].list.i
            keeps = bool(rank and axes and all(axis % rank for axis in axes))
        case "Transpose" | "Pad" | "PadV2" | "MirrorPad":
            keeps = starts_with(1, 0)
        case "Tile":
            keeps = starts_with(1, 1)
        case "Reshape":
            keeps = bool(row_size(shape)) and row_size(shape) == row_size(shapes[0])
        case "StridedSlice":
            keeps = starts_with(3, 1) and _slices_all_rows(attr, rank, shapes[3])
        case op:
            keeps = op in BY_FIRST_INPUT
    return [0] if keeps else []


def row_size(shape: Shape) -> int:
    """Return the number of elements in one row, or 0 if it is not known."""
    return math.prod(size or 0 for size in shape[1:]) if shape else 0


def _slices_all_rows(attr: Any, rank: int, strides: Shape) -> bool:
    if attr["ellipsis_mask"].i & 1:
        named = ((strides or (0,))[0] or 0) - 1 - attr["new_axis_mask"].i.bit_count()
        return bool(named < rank)
    changes_axes = attr["new_axis_mask"].i | attr["shrink_axis_mask"].i
    return bool(attr["begin_mask"].i & attr["end_mask"].i & ~changes_axes & 1)


def _einsum_rows(equation: str) -> list[int]:
    operands, _, result = equation.partition("->")
    terms, label = operands.split(","), result[0]
    if label == "." or any(label in term[1:] for term in terms):
        return []
    return [n for n, term in enumerate(terms) if term.startswith(label)]
