"""Shape rules for element-wise operators, reductions, products, convolutions and pooling."""

import operator
from collections.abc import Callable

from tensortune.graph.formats.tf import roles
from tensortune.graph.formats.tf.shapes.facts import (
    Call,
    Fact,
    Size,
    Sizes,
    axis_of,
    broadcast,
    merged,
    product,
    replaced,
    rule,
    total,
)

ON_INTEGERS: dict[str, Callable[[int, int], int | None]] = {
    "Add": operator.add,
    "AddV2": operator.add,
    "Sub": operator.sub,
    "Mul": operator.mul,
    "Maximum": max,
    "Minimum": min,
    "FloorDiv": lambda a, b: a // b if b else None,
    "FloorMod": lambda a, b: a % b if b else None,
    "Less": operator.lt,
    "GreaterEqual": operator.ge,
    "Greater": operator.gt,
    "LessEqual": operator.le,
    "Equal": operator.eq,
    "NotEqual": operator.ne,
}


@rule(f"{roles.POINTWISE} {roles.WITH_LIMITS} {roles.REARRANGING} {roles.SCANS} Prelu")
@rule(f"{roles.BATCH_NORMS} BiasAdd BiasAddV1 Dequantize TensorScatterAdd Assign AssignAdd")
def like_first(call: Call) -> Fact:
    return Fact(call.shape())


@rule("Cast")
def cast(call: Call) -> Fact:
    return Fact(call.shape(), call.inputs[0].values)


@rule("AddN")
def add_n(call: Call) -> Fact:
    return Fact(merged(*(each.shape for each in call.inputs)))


@rule("Select")
def select(call: Call) -> Fact:
    """Merge the shapes of both choices.

    Its condition is a scalar, one for each row, or one for each element.
    """
    condition, shape = call.inputs[0].shape, merged(call.inputs[1].shape, call.inputs[2].shape)
    if condition and shape:
        shape = merged(shape, condition + shape[len(condition) :])
    return Fact(shape)


@rule(f"{roles.BROADCASTING} StringJoin")
def elementwise(call: Call) -> Fact:
    shape = broadcast(*map(call.shape, range(len(call.inputs))))
    count = product(shape)
    if len(shape) > 1 or count is None or any(each.values is None for each in call.inputs):
        return Fact(shape)
    operands = [call.values(n) for n in range(len(call.inputs))]
    rows = zip(*(each * count if len(each) == 1 else each for each in operands), strict=True)
    if call.op == "SelectV2":
        return Fact(shape, tuple(None if c is None else a if c else b for c, a, b in rows))
    if not (compute := ON_INTEGERS.get(call.op)):
        return Fact(shape)
    return Fact(shape, tuple(None if a is None or b is None else compute(a, b) for a, b in rows))


@rule(f"{roles.REDUCTIONS} ArgMax ArgMin")
def reduction(call: Call) -> Fact:
    shape, keeps = call.shape(), call.attrs.get("keep_dims")
    axes = {axis_of(axis, len(shape)) for axis in call.known(1)}
    sizes = tuple(1 if n in axes else s for n, s in enumerate(shape) if keeps or n not in axes)
    values, combine = call.inputs[0].values, {"Prod": product, "Sum": total}.get(call.op)
    is_whole = len(axes) == len(shape)
    return Fact(sizes, (combine(values),) if combine and values is not None and is_whole else None)


@rule("TopKV2")
def top_k(call: Call) -> list[Fact]:
    return [Fact(replaced(call.shape(), -1, *call.sizes(1)))] * 2


@rule(roles.MATMULS)
def matmul(call: Call) -> Fact:
    unknown = (None, None) if "Batch" not in call.op else None
    left, right = (call.inputs[n].shape or unknown or call.shape(n) for n in (0, 1))
    rows = left[-1 if _is_transposed(call, "transpose_a", "adj_x") else -2]
    columns = right[-2 if _is_transposed(call, "transpose_b", "adj_y") else -1]
    return Fact((*broadcast(left[:-2], right[:-2]), rows, columns))


def _is_transposed(call: Call, *names: str) -> bool:
    return any(map(call.attrs.get, names))


@rule("Einsum")
def einsum(call: Call) -> Fact:
    sizes, batch = _einsum_sizes(call)
    labels = call.attrs["equation"].partition("->")[2].replace("...", ".")
    return Fact(tuple(s for label in labels for s in (batch if label == "." else [sizes[label]])))


def _einsum_sizes(call: Call) -> tuple[dict[str, Size], Sizes]:
    """Return the size of each label, and those that the dots stand for."""
    sizes: dict[str, Size] = {}
    batch: Sizes = ()
    for index, term in enumerate(call.attrs["equation"].partition("->")[0].split(",")):
        shape, (first, _, last) = call.shape(index), term.partition("...")
        end = len(shape) - len(last)
        batch = broadcast(batch, shape[len(first) : end])
        for label, size in zip(first + last, shape[: len(first)] + shape[end:], strict=True):
            sizes[label] = sizes.get(label) if size is None else size
    return sizes, batch


def _spatial_axes(call: Call, rank: int) -> tuple[range, int]:
    """Return the spatial axes, and the axis of the channels."""
    is_channels_first = call.attrs.get("data_format", "").startswith("NC")
    return (range(2, rank), 1) if is_channels_first else (range(1, rank - 1), rank - 1)


def _slid(call: Call, window: Sizes) -> Sizes:
    """Return the first input's shape after a window has slid over its spatial axes."""
    strides, padding = call.attrs["strides"], call.attrs["padding"].upper()
    shape = list(call.inputs[0].shape or (None,) * len(strides))
    dilations = call.attrs.get("dilations") or (1,) * len(strides)
    for axis, width in zip(_spatial_axes(call, len(strides))[0], window, strict=True):
        size = shape[axis]
        if size is not None and padding != "SAME":
            pads = call.attrs["explicit_paddings"] if padding == "EXPLICIT" else ()
            reach = None if width is None else (width - 1) * dilations[axis]
            size = None if reach is None else size + sum(pads[2 * axis : 2 * axis + 2]) - reach
        shape[axis] = None if size is None else -(-size // strides[axis])
    return tuple(shape)


@rule(roles.CONVOLUTIONS)
def convolution(call: Call) -> Fact:
    kernel = call.shape(1)
    channels = product(kernel[-2:]) if "Depthwise" in call.op else kernel[-1]
    return Fact(replaced(_slid(call, kernel[:-2]), _spatial_axes(call, len(kernel))[1], channels))


@rule(roles.TRANSPOSED)
def transposed_convolution(call: Call) -> Fact:
    sizes, shape = call.sizes(0), call.shape(2)
    if len(sizes) < len(shape):  # It may give only the height and the width.
        axes, channels = _spatial_axes(call, len(shape))
        sizes = replaced((*shape[: axes[0]], *sizes, *shape[axes.stop :]), channels, None)
    return Fact(sizes)


@rule(roles.POOLS)
def pool(call: Call) -> Fact:
    window = call.attrs["ksize"]
    axes, channels = _spatial_axes(call, len(window))
    shape = _slid(call, tuple(window[axis] for axis in axes))
    return Fact(shape if window[channels] == 1 else replaced(shape, channels, None))


def multiply_adds(call: Call, result: Sizes) -> Size:
    """Count those of a product or a convolution whose result has this shape."""
    if call.op == "Einsum":
        sizes, batch = _einsum_sizes(call)
        return product((*sizes.values(), *batch))
    kernel = call.shape(1)
    if "MatMul" in call.op:
        shared = kernel[-1 if _is_transposed(call, "transpose_b", "adj_y") else -2]
        return product((*result, shared))
    if "Backprop" in call.op:
        return product((*call.shape(2), *kernel[:-1]))
    return product((*result, *kernel[: -2 if "Depthwise" in call.op else -1]))
