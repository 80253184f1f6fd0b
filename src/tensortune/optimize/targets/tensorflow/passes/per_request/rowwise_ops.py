"""Which operators compute each row of their results from the same row of their inputs."""

import math
from typing import Any

import numpy as np

from tensortune.graph.ir import Shape
from tensortune.optimize.targets.tensorflow.ir.editor import Editor
from tensortune.optimize.targets.tensorflow.ir.frozen_graph import output_shape
from tensortune.optimize.targets.tensorflow.ir.nodes import data_inputs


def _ops(names: str) -> frozenset[str]:
    return frozenset(names.split())


BY_FIRST_INPUT = _ops(
    """Identity StopGradient Snapshot CheckNumerics Cast Abs Neg Sign Exp Expm1 Log Log1p Sqrt Rsqrt
    Square Reciprocal Inv Floor Ceil Round Rint Sin Cos Tan Tanh Erf Erfc Sigmoid Relu Relu6 Elu
    Selu LeakyRelu Softplus Softsign IsNan IsInf IsFinite LogicalNot Invert ZerosLike OnesLike
    Bucketize AsString StringToNumber StringLower StringUpper StringStrip StringLength
    StaticRegexReplace StringToHashBucket StringToHashBucketFast StringToHashBucketStrong BiasAdd
    Conv2D Conv3D DepthwiseConv2dNative MaxPool MaxPool3D AvgPool AvgPool3D ResizeBilinear
    ResizeNearestNeighbor"""
)
BROADCASTING = _ops(
    """Add AddV2 Sub Mul Div RealDiv DivNoNan MulNoNan FloorDiv FloorMod Mod Pow Maximum Minimum
    SquaredDifference Equal NotEqual Less LessEqual Greater GreaterEqual LogicalAnd LogicalOr
    BitwiseAnd BitwiseOr BitwiseXor SelectV2"""
)
ALONG_AXES = _ops("Sum Mean Max Min Prod All Any ArgMax ArgMin Cumsum Cumprod ReverseV2")
BATCH_NORMS = _ops("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3")


def row_inputs(editor: Editor, node: Any) -> list[int]:
    """Return the inputs whose rows become the results' rows, by position. Any other input counts
    alike for each row. There are none if the operator is not known to keep rows apart."""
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
            return full * (None not in shapes)
        case "AddN" | "Select":
            return every * all(shapes)
        case "ConcatV2":
            return every[:-1] * spares_rows(-1, len(shape))
        case "Pack":
            return every * bool(attr["axis"].i % len(shape))
        case "LookupTableFindV2":
            return [1] * (shapes[2] == ())
        case "Split":
            return [1] * spares_rows(0, len(shape))
        case "GatherV2" if attr["batch_dims"].i:
            return [0, 1] * (attr["batch_dims"].i > 0)
        case "GatherV2" if (axis := editor.value(inputs[2])) is not None and rank:
            return [0] if axis % rank else [1] * bool(shapes[1])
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
    return [0] * keeps


def row_size(shape: Shape) -> int:
    """0 if it is not known."""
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
