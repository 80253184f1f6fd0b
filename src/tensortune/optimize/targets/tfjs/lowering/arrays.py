"""Lower nodes that pool, resize, join or reshape."""

from tensortune.optimize.targets.tfjs.lowering.node import Node, Untuned
from tensortune.optimize.targets.tfjs.network import Shape, as_image
from tensortune.optimize.targets.tfjs.operations import Window

MAX_JOINED, MAX_POOLED, MAX_CLASSES = 4, 256, 2048
"""In one draw. Beyond the last two, a few fragments would do all the work."""


def pooling(node: Node) -> None:
    size = node.attribute("ksize")
    if size[0] != 1 or size[3] != 1:
        raise Untuned
    window = node.window(size[1:3])
    is_copy = (window.size, window.stride) == ((1, 1), (1, 1))  # The stock kernel then keeps NaN.
    kernel = "max_pool" if node.op == "MaxPool" and not is_copy else "mean"
    node.add(kernel, node.tensor(0), window=window)


def reduction(node: Node) -> None:
    value, shape = node.tensor(0), node.shape_of(node.inputs[0])
    axes = {axis % len(shape) for axis in node.constant(1).flat}
    is_kept = len(shape) == len(node.shape) and node.fixed_of(0)[-1]
    if axes == {len(shape) - 1} and is_kept and node.op == "Mean":
        node.add("channel_mean", value)
        return
    if axes != set(range(1, len(shape) - 1)):
        raise Untuned
    kernel = "largest" if node.op == "Max" else "mean"
    batch, height, width, channels = as_image(shape)
    if height > 1 and height * width > MAX_POOLED:
        value = node.add(kernel, value, window=Window((1, 0)), shape=(batch, height, 1, channels))
    node.add(kernel, value, window=Window((0, 0)))


def padding(node: Node) -> None:
    pads = [(int(before), int(after)) for before, after in node.constant(1)]
    if any(pads[0] + pads[-1]):
        raise Untuned
    *_, down, across = (0, 0), (0, 0), *pads[1:-1]
    node.add("mean", node.tensor(0), window=Window(padding=(down, across)))


def resizing(node: Node) -> None:
    flags = {"align_corners": "corners", "half_pixel_centers": "centres"}
    aligns = next((flags[flag] for flag in flags if node.attribute(flag)), None)
    kernel, old = "bilinear", node.shape_of(node.inputs[0])
    factors = node.shape[1] // old[1], node.shape[2] // old[2]
    resized = node.resized(0, 1, factors, {"Mul"})
    is_whole = (factors[0] * old[1], factors[1] * old[2]) == node.shape[1:3]
    if not is_whole and not all(node.fixed[1:3]):
        raise Untuned
    if node.op == "ResizeNearestNeighbor":
        # Otherwise the stock kernel's rounding decides between two pixels.
        is_always_whole = is_whole and (resized[0][0] or all(node.fixed_of(0)[1:3]))
        if not is_always_whole or aligns == "corners":
            raise Untuned
        kernel, aligns = "nearest", None
    node.add(kernel, node.tensor(0), window=Window(resized=resized, aligns=aligns))


def concatenation(node: Node) -> None:
    if node.constant(-1).item() not in (-1, len(node.shape) - 1):
        raise Untuned
    parts = [node.tensor(at) for at in range(len(node.inputs) - 1)]
    widths = [node.shape_of(part)[-1] for part in parts]
    while len(parts) > MAX_JOINED:
        widths[:MAX_JOINED] = [sum(widths[:MAX_JOINED])]
        shape = (*node.shape[:-1], widths[0])
        parts[:MAX_JOINED] = [node.add("concatenation", *parts[:MAX_JOINED], shape=shape)]
    node.add("concatenation", *(parts + parts[-1:] * MAX_JOINED)[:MAX_JOINED])


def softmax(node: Node) -> None:
    if node.shape[-1] > MAX_CLASSES:
        raise Untuned
    node.add("softmax", node.tensor(0))


def reshaping(node: Node) -> None:
    is_same = as_image(node.shape_of(node.inputs[0])) == as_image(node.shape)
    if is_same and as_image(node.fixed_of(0)) == as_image(node.fixed):
        node.add("view", node.tensor(0))
    else:
        reshaped(node, node.tensor(0), node.shape, node.fixed)


def reshaped(node: Node, value: str, shape: Shape, fixed: Shape) -> str:
    """Add a reshaping. Besides the batch of the node's first input, one size may be free."""
    sizes = [size or -1 for size in as_image(fixed)[:3]]
    if sizes.count(-1) > 1 and not fixed[0] and node.shape_of(node.inputs[0])[0] == shape[0]:
        sizes[0] = 0
    if sizes.count(-1) > 1 or not node.fixed_of(0)[-1]:
        raise Untuned
    return node.add("reshaping", value, window=Window(reshaped=tuple(sizes)), shape=shape)
