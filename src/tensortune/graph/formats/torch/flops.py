"""Count the multiply-adds of the operators that are mostly products."""

import re
from collections.abc import Mapping
from math import prod
from typing import Any

from tensortune.graph.formats.torch.calls import Call, tensors_in
from tensortune.graph.formats.torch.operators import (
    ATTENTION,
    CONVOLUTIONS,
    FUSED_ATTENTION,
    RECURRENT,
    pure_name,
)
from tensortune.graph.ir import Tensor

LEFT_FACTORS = {
    **dict.fromkeys("matmul mm bmm mv dot vdot inner _int_mm".split(), "self"),
    "linear": "input",
    "addmm": "mat1",
    "baddbmm": "batch1",
    "addmv": "mat",
}


class _UnknownShape(Exception):
    pass


def multiply_adds(call: Call) -> int | None:
    if not call.is_reached:
        return 0
    try:
        return _count(pure_name(call.op), call.arguments, next(iter(call.outputs), None))
    except (_UnknownShape, LookupError):  # A side that raises an error may have any shapes.
        return None


def _shape(tensor: object) -> list[int]:
    if not isinstance(tensor, Tensor) or tensor.shape is None or None in tensor.shape:
        raise _UnknownShape
    return [size or 0 for size in tensor.shape]


def _count(name: str, arguments: Mapping[str, Any], result: Tensor | None) -> int | None:
    def shape(argument: str) -> list[int]:
        return _shape(arguments[argument])

    if name in LEFT_FACTORS:
        return prod(_shape(result)) * shape(LEFT_FACTORS[name])[-1]
    if name in CONVOLUTIONS.split():
        is_transposed = "transpose" in name or arguments.get("transposed") is True
        return prod(shape("input") if is_transposed else _shape(result)) * prod(shape("weight")[1:])
    if name in ATTENTION.split():
        *rows, width = _shape(result)
        return prod(rows) * shape("key")[-2] * (shape("query")[-1] + width)
    if name in FUSED_ATTENTION.split():
        *rows, width = shape("query" if "query" in arguments else "src")
        names = [each for each in arguments if re.search(r"(qkv|proj|ffn)_weight", each)]
        return prod(rows) * (2 * rows[-1] * width + sum(prod(shape(each)) for each in names))
    if name in RECURRENT.split():
        weights = arguments.get("params") or (arguments["w_ih"], arguments["w_hh"])
        matrices = [each for each in map(_shape, tensors_in(weights)) if len(each) == 2]
        steps = prod(shape("data" if "data" in arguments else "input")[:-1])
        return steps * sum(map(prod, matrices))
    if name == "addbmm":
        return prod(shape("batch1")) * shape("batch2")[-1]
    if name == "bilinear":
        return prod(_shape(result)) * (shape("weight")[1] + 1) * shape("weight")[2]
    if name == "tensordot" and isinstance(axes := arguments["dims_self"], tuple):
        if all(isinstance(axis, int) for axis in axes):
            return prod(_shape(result)) * prod(shape("self")[axis] for axis in axes)
    elif name == "einsum" and isinstance(equation := arguments["equation"], str):
        shapes = list(map(_shape, tensors_in(arguments["tensors"])))
        return _einsum(equation, shapes, prod(_shape(result)))
    return None


def _einsum(equation: str, shapes: list[list[int]], results: int) -> int | None:
    """Count a product of two operands.

    For more, it depends on an order that the runtime chooses.
    """
    left, arrow, kept = equation.replace(" ", "").partition("->")
    if len(shapes) != 2 or left.count(",") != 1:
        return 0 if len(shapes) == 1 else None
    sizes = []
    for term, shape in zip(left.split(","), shapes, strict=True):
        before, _, after = term.partition("...")
        sizes.append(dict(zip(before, shape, strict=False)))
        sizes[-1].update(zip(reversed(after), reversed(shape), strict=False))
    if arrow and "..." in left and "..." not in kept:
        return None
    # An axis that only one operand has is summed before the product.
    shared = sizes[0].keys() & sizes[1].keys() - set(kept)
    return results * prod(min(sizes[0][axis], sizes[1][axis]) for axis in shared)
