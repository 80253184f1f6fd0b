"""Fuse masked self-attention as `torch.export` gives it, which onnxruntime's optimiser misses.

That optimiser knows a mask only by the operators that a trace builds it with.
"""

from functools import partial
from typing import Any

import numpy as np
import onnx_ir as ir
from onnxscript.rewriter import pattern, rewrite

HEADS_FIRST, KEYS_LAST = [0, 2, 1, 3], [0, 2, 3, 1]
CONSTANTS = ("wq", "wk", "wv", "bq", "bk", "bv", "scale", "floor")


def fuse_masked(model: Any, heads: int) -> Any:
    """Return the model with onnxruntime's `Attention` for each such layer."""
    fused = partial(_fused, heads, {})
    # All layers read one mask, so no match may remove its nodes. Unused ones go afterwards.
    rule = pattern.RewriteRule(_layer, fused, _has_constant_weights, remove_nodes=False)
    return rewrite(model, [rule])


def _layer(op: Any, x: Any, mask: Any, attended: Any, is_blind: Any) -> Any:
    """Match three projections of `x`, and a mask that is true, or 1, where a query sees a key.

    `attended` is 0, or `is_blind` true, for the queries that see none.
    """
    named = {name: pattern.Var(name) for name in CONSTANTS}

    def projected(letter: str, order: list[int]) -> Any:
        linear = op.Add(op.MatMul(x, named[f"w{letter}"]), named[f"b{letter}"])
        return op.Transpose(op.Reshape(linear, pattern.ANY_VALUE), perm=order)

    product = op.MatMul(projected("q", HEADS_FIRST), projected("k", KEYS_LAST))
    scalings = [op.Mul(product, named["scale"]), op.Div(product, named["scale"])]
    scores = pattern.OrValue(scalings, tag_var="is_divided")
    biases = [op.Where(mask, 0.0, named["floor"]), op.Mul(op.Sub(1.0, mask), named["floor"])]
    weights = op.Softmax(op.Add(scores, pattern.OrValue(biases, tag_var="is_numeric")), axis=-1)
    result = op.MatMul(weights, projected("v", HEADS_FIRST))
    result = pattern.OrValue([op.Mul(result, attended), op.Where(is_blind, 0.0, result), result])
    return op.Reshape(op.Transpose(result, perm=HEADS_FIRST), pattern.ANY_VALUE)


def _has_constant_weights(context: Any, **found: Any) -> bool:
    if any(found[name].const_value is None for name in CONSTANTS):
        return False
    is_alike = len({found[name].const_value.shape.numpy() for name in CONSTANTS[:3]}) == 1
    return is_alike and found["scale"].const_value.size == found["floor"].const_value.size == 1


def _fused(
    heads: int, masks: dict[Any, Any], op: Any, x: Any, mask: Any, attended: Any, **found: Any
) -> Any:
    """Build the replacement. `masks` has those that earlier layers have converted."""
    *parts, scale, floor = (found[name].const_value.numpy() for name in CONSTANTS)
    weights, biases = (
        op.initializer(ir.tensor(np.concatenate(each, -1)), name=f"{found['wq'].name}/{name}")
        for name, each in (("weights", parts[:3]), ("biases", parts[3:]))
    )
    one, ones = (op.Constant(value=ir.tensor(np.ones(n, np.int64))) for n in (1, 4))
    if mask not in masks:  # It stays a mask, as the quantiser would drop an additive bias.
        rows, length = (op.Shape(x, start=axis, end=axis + 1) for axis in (0, 1))
        whole = op.Squeeze(op.Expand(mask, op.Concat(rows, one, length, length, axis=0)), one)
        masks[mask] = op.Cast(whole, to=ir.DataType.INT32)
        if found["is_numeric"]:
            masks[mask] = op.Add(masks[mask], _zero_if_binary(op, mask))
    result = op.Attention(
        x,
        weights,
        biases,
        masks[mask],
        num_heads=heads,
        scale=1 / scale.item() if found["is_divided"] else scale.item(),
        mask_filter_value=floor.item(),
        _domain="com.microsoft",
    )
    if (is_blind := found["is_blind"]) is not None:
        zero = op.Constant(value=ir.tensor(np.zeros_like(floor)))
        return op.Where(op.Squeeze(op.Expand(is_blind, ones), one), zero, result)
    return (
        result if attended is None else op.Mul(result, op.Squeeze(op.Expand(attended, ones), one))
    )


def _zero_if_binary(op: Any, mask: Any) -> Any:
    """Build a lookup that fails for a mask with weights other than 0 and 1, as those are lost."""
    distance = op.ReduceMax(op.Abs(op.Sub(op.Mul(mask, mask), mask)), keepdims=0)
    index = op.Cast(op.Sign(distance), to=ir.DataType.INT64)
    return op.Gather(op.Constant(value=ir.tensor(np.zeros(1, np.int32))), index)
