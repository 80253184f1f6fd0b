"""Our own translations to ONNX of the operators that PyTorch's exporter gets wrong or slow."""

import operator
from typing import Any

import torch
from onnxscript import BOOL, INT64
from onnxscript import opset18 as op
from onnxscript.onnx_types import TensorType
from onnxscript.rewriter.pattern import ANY_VALUE, RewriteRule


def floor_divide(one: INT64, other: INT64) -> INT64:
    """Divide sizes. The exporter's own rounds toward zero, so `-(-n // 2)` would round down."""
    return op.Div(op.Sub(one, op.Mod(one, other)), other)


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
    exporter's own gives the mean of the values there, and copies the keys once more.
    """
    rank = len(query.shape)
    if enable_gqa:
        groups = [n * key.shape[-3] // query.shape[-3] for n in range(query.shape[-3])]
        key, value = (op.Gather(each, groups, axis=-3) for each in (key, value))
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
    torch.ops.aten.scaled_dot_product_attention.default: attention,
}
