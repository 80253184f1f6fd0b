"""Our own translations to ONNX of the operators that PyTorch's exporter gets wrong or slow."""

import operator
from typing import Any

import torch
from onnxscript import BOOL, INT64
from onnxscript import opset18 as op
from onnxscript.function_libs.torch_lib.ops.core import aten_div_mode, aten_floor_divide
from onnxscript.onnx_types import TensorType
from onnxscript.rewriter.pattern import ANY_VALUE, RewriteRule


def floor_divide(one: INT64, other: INT64) -> INT64:
    """Divide sizes. The exporter's own rounds toward zero, so `-(-n // 2)` would round down."""
    return op.Div(op.Sub(one, op.Mod(one, other)), other)


def divide(one: TensorType, other: TensorType, rounding_mode: str | None = None) -> TensorType:
    """Divide tensors. The exporter's own takes integers through float32, which has 24 bits."""
    if rounding_mode == "floor":
        return divide_down(one, other)
    if rounding_mode == "trunc" and one.dtype.is_integer():
        return op.Div(one, other)
    return aten_div_mode(one, other, rounding_mode)


def divide_down(one: TensorType, other: TensorType) -> TensorType:
    """Divide by way of the remainder. The exporter's own gives 10 for `1.0 // 0.1`, which is 9."""
    if one.dtype.is_integer():
        return aten_floor_divide(one, other)
    other, zero = op.CastLike(other, one), op.CastLike(0.0, one)
    rest = op.Mod(one, other, fmod=1)
    is_above = op.Less(op.Mul(rest, op.Sign(other)), zero)
    whole = op.Sub(op.Round(op.Div(op.Sub(one, rest), other)), op.CastLike(is_above, one))
    return op.Where(op.Equal(other, zero), op.Div(one, other), whole)


def add_logarithms(one: TensorType, other: TensorType) -> TensorType:
    """Spell out `logaddexp`. The exporter's own is infinite for log-probabilities below -104."""
    larger = op.Max(one, other)
    gap = op.Where(op.Equal(one, other), op.CastLike(0.0, one), op.Sub(op.Min(one, other), larger))
    return op.Add(larger, op.Log(op.Add(op.Exp(gap), op.CastLike(1.0, one))))


def attention(
    query: TensorType,
    key: TensorType,
    value: TensorType,
    attn_mask: TensorType | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> TensorType:
    """Spell out `scaled_dot_product_attention` in the form that `masked_attention` fuses.

    PyTorch gives zeros for a query whose keys are all masked, as at a decoder's left padding. The
    exporter's own gives the mean of the values there, or NaN, and copies the keys once more.
    """
    rank = len(query.shape)
    if enable_gqa:
        heads = query.shape[-3]
        key, value = (
            op.Gather(each, [n * each.shape[-3] // heads for n in range(heads)], axis=-3)
            for each in (key, value)
        )
    if scale is None:
        scale = op.Reciprocal(op.Sqrt(op.CastLike(op.Squeeze(op.Shape(query, start=-1)), query)))
    scores = op.MatMul(query, op.Transpose(key, perm=[*range(rank - 2), rank - 1, rank - 2]))
    scores = op.Mul(scores, op.CastLike(scale, query))
    is_boolean = attn_mask is not None and attn_mask.dtype == BOOL.dtype
    bias = attn_mask
    if is_causal:
        lengths = [op.Shape(each, start=-2, end=-1) for each in (query, key)]
        bias = op.Trilu(op.Expand(True, op.Concat(*lengths, axis=0)), upper=0)
    if is_causal or is_boolean:
        bias = op.Where(bias, op.CastLike(0.0, query), op.CastLike(float(query.dtype.min), query))
    result = op.MatMul(op.Softmax(scores if bias is None else op.Add(scores, bias), axis=-1), value)
    if is_boolean:
        result = op.Mul(result, op.Sign(op.ReduceSum(op.CastLike(attn_mask, query), [-1])))
    elif attn_mask is not None:
        is_blind = op.IsInf(op.ReduceMax(attn_mask, [-1]), detect_positive=0)
        result = op.Where(is_blind, op.CastLike(0.0, query), result)
    return result


def _is_over_image(context: Any, x: Any, axes: Any) -> bool:
    is_image = x.shape is not None and len(x.shape) == 4 and axes.const_value is not None
    return is_image and set(axes.const_value.numpy() % 4) == {2, 3}


def _with_expanded_mask(op: Any, scores: Any, value: Any, keep: Any) -> Any:
    mask = op.Expand(keep, ANY_VALUE)
    weights = op.Softmax(op.Add(scores, op.Where(mask, 0.0, ANY_VALUE)), axis=-1)
    return op.Mul(op.MatMul(weights, value), op.Sign(op.ReduceSum(op.Cast(mask), ANY_VALUE)))


REWRITES = [
    # Unlike the mean, pooling stays in 8 bits and in onnxruntime's layout for convolutions.
    RewriteRule(
        lambda op, x, axes: op.ReduceMean(x, axes, keepdims=1),
        lambda op, x, axes: op.GlobalAveragePool(x),
        _is_over_image,
    ),
    # While it is exported, transformers builds a mask even if that hides nothing, as in ViT.
    RewriteRule(
        _with_expanded_mask,
        lambda op, scores, value, keep: op.MatMul(op.Softmax(scores, axis=-1), value),
        lambda _, keep, **others: (
            keep.const_value is not None and bool(keep.const_value.numpy().all())
        ),
        remove_nodes=False,
    ),
]
TRANSLATIONS = {
    operator.floordiv: floor_divide,
    torch.ops.aten.div.Scalar_mode: divide,
    torch.ops.aten.div.Tensor_mode: divide,
    torch.ops.aten.floor_divide.default: divide_down,
    torch.ops.aten.logaddexp.default: add_logarithms,
    torch.ops.aten.scaled_dot_product_attention.default: attention,
}
