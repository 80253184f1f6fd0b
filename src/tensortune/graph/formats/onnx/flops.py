"""Count the multiply-adds of products, convolutions, recurrent layers and attention."""

import math
from collections.abc import Callable, Sequence

from tensortune.graph.formats.onnx.name_resolution import Step
from tensortune.graph.formats.onnx.values import Value
from tensortune.graph.ir import Role


class UnknownShapeError(Exception):
    pass


def multiply_adds(step: Step, role: Role) -> int | None:
    """Return the count, or None if the operator has no rule or a shape is unknown."""
    rule = RULES.get(f"{step.domain}.{step.op}") or RULES.get(step.op) or BY_ROLE.get(role)
    try:
        return rule(step) if rule else None
    except (UnknownShapeError, LookupError, TypeError, ValueError):  # Or ranks are wrong.
        return None


def _sizes(values: Sequence[Value | None], position: int = 0) -> list[int]:
    value = values[position]
    if value is None or (shape := value.shape) is None or None in shape:
        raise UnknownShapeError
    return [size or 0 for size in shape]


def _product(step: Step) -> int:
    if step.setting("transBatchA", 0):
        raise UnknownShapeError
    left = _sizes(step.inputs)
    is_turned = step.setting("transA", 0) and len(left) > 1
    return math.prod(_sizes(step.outputs)) * left[-2 if is_turned else -1]


def _einsum(step: Step) -> int:
    terms = step.setting("equation", b"").decode().replace(" ", "").partition("->")[0].split(",")
    sizes: dict[str | int, int] = {}
    for position, term in enumerate(terms):
        shape = _sizes(step.inputs, position)
        before, _, after = term.partition("...")
        axes: list[str | int] = [*before, *range(len(before + after) - len(shape), 0), *after]
        for axis, size in zip(axes, shape, strict=True):
            sizes[axis] = max(size, sizes.get(axis, 0))
    return math.prod(sizes.values())


def _convolution(step: Step) -> int:
    kernel = _sizes(step.inputs, 3 if step.op == "QLinearConv" else 1)
    places = _sizes(step.inputs if step.op == "ConvTranspose" else step.outputs)
    return math.prod(places) * math.prod(kernel[1:])


def _linear_model(step: Step) -> int:
    return math.prod(_sizes(step.inputs)[:-1]) * len(step.setting("coefficients", []))


def _recurrent(step: Step) -> int:
    weights = math.prod(_sizes(step.inputs, 1)) + math.prod(_sizes(step.inputs, 2))
    return math.prod(_sizes(step.inputs)[:2]) * weights


def _attention(step: Step, past: int) -> int:
    """Count attention.

    Each query meets each key, and each output each value. Masked pairs count too.
    """
    query = _sizes(step.inputs)
    keys = _sizes(step.inputs, 1)[-2] + (_sizes(step.inputs, past)[-2] if step.input(past) else 0)
    if len(query) > 4 or len(_sizes(step.inputs, 1)) > 4:  # Packed with the values.
        raise UnknownShapeError
    return (math.prod(query) + math.prod(_sizes(step.outputs))) * keys


def _projected_attention(step: Step, past: int) -> int:
    batch, length, _ = _sizes(step.inputs)
    width, projected = _sizes(step.inputs, 1)
    query, _, value = step.setting("qkv_hidden_sizes", [projected // 3] * 3)
    keys = length + (_sizes(step.inputs, past)[-2] if step.input(past) else 0)
    return int(batch * length * (width * projected + keys * (query + value)))


def _grouped_attention(step: Step) -> int:
    """Count grouped-query attention. Its cache may be partly empty, so the length is an input."""
    total = step.inputs[6]
    keys = ((total and total.numbers()) or [])[0]
    return 2 * math.prod(_sizes(step.outputs)) * int(keys)


RULES: dict[str, Callable[[Step], int]] = {
    **dict.fromkeys(["LSTM", "GRU", "RNN", "DynamicQuantizeLSTM"], _recurrent),
    **dict.fromkeys(["LinearClassifier", "LinearRegressor"], _linear_model),
    "Einsum": _einsum,
    "Attention": lambda step: _attention(step, past=4),
    "MultiHeadAttention": lambda step: _attention(step, past=6),
    "GroupQueryAttention": _grouped_attention,
    "com.microsoft.Attention": lambda step: _projected_attention(step, past=4),
    "QAttention": lambda step: _projected_attention(step, past=8),
}
BY_ROLE = {Role.MATMUL: _product, Role.CONVOLUTION: _convolution}
"""For the operators without a rule of their own."""
