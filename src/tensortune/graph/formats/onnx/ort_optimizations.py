"""Which optimisations onnxruntime applies to a graph by itself, on a CPU."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any

from onnx import AttributeProto, TensorProto, numpy_helper

from tensortune.graph.formats.onnx.values import attribute_value
from tensortune.graph.ir import Node, Role, Runtime, Tensor, Twin

AFTER_CONVOLUTION = {"Relu", "LeakyRelu", "Sigmoid", "HardSigmoid", "Tanh", "Clip"}
AFTER_GEMM = set(
    "Relu LeakyRelu Sigmoid HardSigmoid Tanh ThresholdedRelu Elu Selu Softplus Softsign".split()
)
GELUS = ["Div Erf Add Mul".split(), "Pow Mul Add Mul Tanh Add Mul".split()]
"""The factor of a half is another `Mul`, beside the chain or at the end of the first."""
NORMS = ["Add Sqrt Div Mul Add".split(), "Add Sqrt Div Mul".split()]
"""What follows the last mean of a layer norm, and of an RMS norm."""
LARGEST_SHARED = 8
"""In elements. It does not compare the values of larger constants."""


def runtime(has_fixed_shapes: bool) -> Runtime:
    return Runtime(
        "onnxruntime",
        merges_duplicates=True,
        folds_constants=True,
        fuses=partial(_fuses, has_fixed_shapes),
        keeps_apart=_keeps_apart,
    )


def _keeps_apart(first: Twin, second: Twin) -> bool:
    """Whether it leaves two duplicates unmerged: for a large constant, or for an output."""
    pairs = zip(first.node.inputs, second.node.inputs, strict=True)
    sizes = [one.elements or 0 for one, other in pairs if one.is_stored and one is not other]
    ways = [twin.way_out for twin in (first, second) if twin.way_out is not None]
    return max(sizes, default=0) > LARGEST_SHARED or any(way <= {"Identity"} for way in ways)


def _fuses(has_fixed_shapes: bool, chain: Sequence[Node]) -> bool:
    ops = [node.op for node in chain]
    if ops[:2] == ["Pad", "Conv"]:
        return _pads_with_zeros(*chain[:2]) and _fuses_convolution(chain[1:])
    match ops:
        case ["Conv", *_]:
            return _fuses_convolution(chain)
        case ["ConvTranspose", "BatchNormalization"]:
            return True
        case ["Gemm", activation]:
            return activation in AFTER_GEMM
        case ["Transpose", "MatMul" | "Gemm"]:
            return len(chain[0].outputs[0].shape or ()) == 2
        case ["MatMul", *_]:
            return _fuses_product(has_fixed_shapes, chain)
        case ["Mul", "Sigmoid", "Mul"]:  # Quick GELU, if it is `x * sigmoid(factor * x)`.
            others = set(chain[0].inputs) - set(chain[2].inputs)
            return [(each.is_stored, each.elements) for each in others] == [(True, 1)]
    if ops in NORMS:
        return all(each.shape and each.shape[-1] == 1 for each in chain[0].outputs)
    if ops in GELUS:  # Its last factor is half the input, and not the input.
        return set(chain[0].inputs).isdisjoint(chain[-1].inputs)
    return ops == [*GELUS[0], "Mul"]


def _fuses_convolution(chain: Sequence[Node]) -> bool:
    """Whether all after the convolution is a batch norm, a bias, a scale or a known activation."""
    rank = len(chain[0].inputs[1].shape or ()) if chain[0].inputs[1:] else 0
    for before, node in pairwise(chain):
        if node.role is Role.ACTIVATION:
            return node.op in AFTER_CONVOLUTION or (node.op == "HardSwish" and rank == 4)
        if node.op == "BatchNormalization":
            continue
        if node.op not in ("Add", "Mul") or node.inputs[-1] in before.outputs:
            return False
        shape = node.inputs[-1].shape
        channels = (chain[0].inputs[1].shape or (None,))[0] if rank else None
        for_each_channel = (channels, *[1] * (rank - 2))
        is_one_factor = node.op == "Mul" and shape == ()
        if not is_one_factor and shape not in (for_each_channel, (1, *for_each_channel)):
            return False
    return True


def _fuses_product(has_fixed_shapes: bool, chain: Sequence[Node]) -> bool:
    """Whether a `MatMul` absorbs the scale, or the bias and activation, that follow it."""
    product, second, *rest = chain
    if len(product.inputs) != 2:
        return False
    other = next((each for each in second.inputs if each not in product.outputs), None)
    if second.op in ("Mul", "Div"):
        is_scaled = second.op == "Mul" or second.inputs[-1] is other
        return not rest and is_scaled and other is not None and other.elements == 1
    rows, columns = (each.shape or () for each in product.inputs)
    is_biased = second.op == "Add" and other is not None and bool(other.shape)
    if len(rows) == len(columns) == 2:
        is_gemm = is_biased or second.op == "BatchNormalization"
        return is_gemm and all(node.op in AFTER_GEMM for node in rest)
    # More axes are flattened around a Gemm, if their sizes are written in the file.
    is_flattened = has_fixed_shapes and len(columns) == 2 and other and other.shape == columns[1:]
    return is_biased and bool(is_flattened) and not rest


def _pads_with_zeros(pad: Node, convolution: Node) -> bool:
    if pad.outputs[0].shape is None or not all(each.content for each in pad.inputs[1:]):
        return False
    sizes = _setting(pad, "pads", None) or _numbers(pad.inputs[1:2])
    half = len(sizes) // 2
    return (
        bool(sizes)
        and min(sizes) >= 0
        and not any([*sizes[:2], *sizes[half : half + 2]])
        and not any([_setting(pad, "value", 0), *_numbers(pad.inputs[2:])])
        and _setting(pad, "mode", b"constant") == b"constant"
        and _setting(convolution, "auto_pad", b"NOTSET") == b"NOTSET"
    )


def _numbers(tensors: Sequence[Tensor]) -> list[Any]:
    stored = [TensorProto.FromString(t.content) for t in tensors if isinstance(t.content, bytes)]
    return [number for each in stored for number in numpy_helper.to_array(each).ravel()]


def _setting(node: Node, name: str, default: Any) -> Any:
    assert isinstance(node.attributes, tuple)
    found = dict(node.attributes[0]).get(name)
    return attribute_value(AttributeProto.FromString(found)) if found else default
