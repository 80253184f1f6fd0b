"""Shape rules for operators that make, reshape, cut and join tensors."""

from itertools import chain

from tensortune.graph.formats.tf import roles
from tensortune.graph.formats.tf.shapes.facts import (
    MAX_VALUES,
    Call,
    Fact,
    Size,
    Sizes,
    axis_of,
    broadcast,
    inserted,
    merged,
    product,
    quotient,
    replaced,
    rule,
    total,
    vector,
)


@rule(f"{roles.PASSING} IdentityN")
def passed_on(call: Call) -> list[Fact]:
    return call.inputs


@rule("EnsureShape")
def ensure_shape(call: Call) -> Fact:
    return call.inputs[0]._replace(shape=merged(call.inputs[0].shape, call.attrs["shape"]))


@rule("Shape ShapeN VariableShape")
def shape_of(call: Call) -> list[Fact]:
    return [Fact((None,)) if each.shape is None else vector(each.shape) for each in call.inputs]


@rule("Size Rank")
def size_or_rank(call: Call) -> Fact:
    measure = product if call.op == "Size" else len
    return Fact((), (None if call.inputs[0].shape is None else measure(call.shape()),))


def resolved(wanted: Sizes, count: Size) -> Sizes:
    """Work out the one size that is -1 or unknown, from the number of elements."""
    rest = [size for size in wanted if size is not None and size >= 0]
    missing = quotient(count, product(rest)) if len(rest) + 1 == len(wanted) else None
    sizes = tuple(missing if size is None or size < 0 else size for size in wanted)
    if None not in (count, product(sizes)) and count != product(sizes):
        raise ValueError
    return sizes


@rule("Reshape")
def reshape(call: Call) -> Fact:
    source = call.inputs[0]
    count = None if source.shape is None else product(source.shape)
    return Fact(resolved(call.values(1), count), source.values)


@rule("ExpandDims")
def expand_dims(call: Call) -> Fact:
    return Fact(inserted(call.shape(), call.known(1)[0], 1), call.inputs[0].values)


@rule("Squeeze")
def squeeze(call: Call) -> Fact:
    shape = call.shape()
    axes = {axis_of(axis, len(shape)) for axis in call.attrs["squeeze_dims"]}
    if not axes and None in shape:
        raise LookupError
    kept = (size for n, size in enumerate(shape) if (n not in axes if axes else size != 1))
    return Fact(tuple(kept), call.inputs[0].values)


@rule("Transpose ConjugateTranspose")
def transpose(call: Call) -> Fact:
    return Fact(tuple(None if axis is None else call.shape()[axis] for axis in call.values(1)))


@rule(f"Fill Empty {roles.RANDOM_FILLS}")
def fill(call: Call) -> Fact:
    shape, value = call.sizes(0), call.inputs[-1].values if call.op == "Fill" else None
    count = product(shape)
    return Fact(shape, value * count if value and count and count <= MAX_VALUES else None)


@rule("BroadcastTo")
def broadcast_to(call: Call) -> Fact:
    return Fact(call.sizes(1))


@rule("BroadcastArgs")
def broadcast_args(call: Call) -> Fact:
    return vector(broadcast(call.sizes(0), call.sizes(1)))


@rule("ScatterNd")
def scatter_nd(call: Call) -> Fact:
    return Fact(call.sizes(2))


@rule("Range")
def range_of(call: Call) -> Fact:
    if any(None in (each.values or (None,)) for each in call.inputs):
        return Fact((None,))
    values = range(*(call.known(n)[0] for n in range(3)))
    return vector(values) if len(values) <= MAX_VALUES else Fact((len(values),))


@rule("Tile")
def tile(call: Call) -> Fact:
    return Fact(tuple(map(product, zip(call.shape(), call.sizes(1), strict=True))))


@rule(roles.PADS)
def pad(call: Call) -> Fact:
    pads = call.values(1)
    return Fact(tuple(map(total, zip(call.shape(), pads[::2], pads[1::2], strict=True))))


@rule("OneHot")
def one_hot(call: Call) -> Fact:
    return Fact(inserted(call.shape(), call.attrs["axis"], call.sizes(1)[0]))


def _joined_values(call: Call, parts: range, shape: Sizes, axis: int) -> Sizes | None:
    count = product(shape)
    if axis_of(axis, len(shape)) or count is None or count > MAX_VALUES:
        return None
    if any(call.inputs[n].shape is None or None in call.shape(n) for n in parts):
        return None
    return tuple(chain.from_iterable(map(call.values, parts)))


@rule("Pack")
def pack(call: Call) -> Fact:
    if (each := merged(*(fact.shape for fact in call.inputs))) is None:
        raise LookupError
    shape = inserted(each, call.attrs["axis"], len(call.inputs))
    return Fact(shape, _joined_values(call, range(len(call.inputs)), shape, call.attrs["axis"]))


@rule("Concat ConcatV2")
def concat(call: Call) -> Fact:
    every = range(len(call.inputs))
    parts, axis_input = (every[1:], 0) if call.op == "Concat" else (every[:-1], -1)
    (axis,) = call.known(axis_input)
    shapes = [call.inputs[n].shape for n in parts]
    others = merged(*(replaced(shape, axis, None) for shape in shapes if shape))
    shape = replaced(others or (), axis, total([each[axis] if each else None for each in shapes]))
    return Fact(shape, _joined_values(call, parts, shape, axis))


@rule("Unpack")
def unpack(call: Call) -> list[Fact]:
    shape, values = replaced(call.shape(), call.attrs["axis"]), call.inputs[0].values
    if values and not shape:
        return [Fact((), (value,)) for value in values]
    return [Fact(shape)] * call.outputs


@rule("Split")
def split(call: Call) -> list[Fact]:
    shape, (axis,) = call.shape(1), call.known(0)
    return [Fact(replaced(shape, axis, quotient(shape[axis], call.outputs)))] * call.outputs


@rule("SplitV")
def split_unevenly(call: Call) -> list[Fact]:
    shape, sizes, (axis,) = call.shape(), call.values(1), call.known(2)
    rest = total([shape[axis], *(size and -size for size in sizes if size != -1)])
    return [Fact(replaced(shape, axis, rest if size == -1 else size)) for size in sizes]


@rule("Slice")
def slice_of(call: Call) -> Fact:
    starts, values = call.values(1), call.inputs[0].values
    axes = zip(call.shape(), starts, call.values(2), strict=True)
    shape = tuple(total([whole, at and -at]) if size == -1 else size for whole, at, size in axes)
    if values and len(shape) == 1 and None not in (*shape, *starts):
        return vector(values[starts[0] :][: shape[0]])
    return Fact(shape)


@rule("StridedSlice")
def strided_slice(call: Call) -> Fact:
    rest, values = list(call.shape()), call.inputs[0].values if len(call.shape()) == 1 else None
    bounds = list(zip(call.values(1), call.values(2), call.values(3), strict=True))
    begin, end, ellipsis, new, shrink = (
        [call.attrs[f"{name}_mask"] >> n & 1 for n in range(len(bounds))]
        for name in ("begin", "end", "ellipsis", "new_axis", "shrink_axis")
    )
    shape: list[Size] = []
    for n, (start, stop, step) in enumerate(bounds):
        if ellipsis[n]:
            skipped = len(rest) - new[n + 1 :].count(0)
            shape, rest = shape + rest[:skipped], rest[skipped:]
        elif new[n]:
            shape.append(1)
        elif shrink[n]:
            rest.pop(0)
            values = (values[start],) if values and start is not None else None
        else:
            size = rest.pop(0)
            is_known = None not in (begin[n] or start, end[n] or stop, step)
            cut = slice(None if begin[n] else start, None if end[n] else stop, step)
            shape.append(len(range(size)[cut]) if is_known and size is not None else None)
            values = values[cut] if values and is_known else None
    return Fact((*shape, *rest), values)


def gather_axis(call: Call) -> int:
    axis = call.known(2)[0] if call.op == "GatherV2" else call.attrs.get("batch_dims", 0)
    return axis if axis >= 0 else axis_of(axis, len(call.shape(0 if call.op == "GatherV2" else 1)))


@rule(roles.GATHERS)
def gather(call: Call) -> Fact:
    table, ids, values = call.shape(), call.shape(1), call.inputs[0].values
    shape = replaced(table, gather_axis(call), *ids[call.attrs.get("batch_dims", 0) :])
    if values and len(table) == 1 and (places := call.inputs[1].values):
        return Fact(shape, tuple(None if place is None else values[place] for place in places))
    return Fact(shape)


@rule("GatherNd ResourceGatherNd")
def gather_nd(call: Call) -> Fact:
    *ids, depth = call.shape(1)
    return Fact(None if depth is None else (*ids, *call.shape()[depth:]))


@rule(roles.RESIZES)
def resize(call: Call) -> Fact:
    batch, _, _, channels = call.shape()
    return Fact((batch, *call.sizes(1), channels))


@rule("SpaceToDepth DepthToSpace")
def move_depth(call: Call) -> Fact:
    block, layout = call.attrs["block_size"], call.attrs["data_format"]
    factors = {"N": (1, 1), "C": (block * block, 1), "H": (1, block), "W": (1, block)}
    order = 1 if call.op == "SpaceToDepth" else -1
    axes = zip(call.shape(), (factors[label][::order] for label in layout), strict=True)
    return Fact(tuple(quotient(product((size, up)), down) for size, (up, down) in axes))


@rule("SpaceToBatchND BatchToSpaceND")
def move_batch(call: Call) -> Fact:
    (batch, *shape), blocks, edges = call.shape(), call.known(1), call.values(2)
    axes = zip(shape, blocks, map(total, zip(edges[::2], edges[1::2], strict=True)), strict=False)
    if call.op == "SpaceToBatchND":
        batch = product((batch, *blocks))
        sizes = [quotient(total((size, edge)), block) for size, block, edge in axes]
    else:
        batch = quotient(batch, product(blocks))
        sizes = [total((product((size, block)), edge and -edge)) for size, block, edge in axes]
    return Fact((batch, *sizes, *shape[len(blocks) :]))
