"""Tell weights from other stored tensors by their use, since the file does not say."""

from collections.abc import Sequence

from onnx import TensorProto

from tensortune.graph.formats.onnx.name_resolution import Step
from tensortune.graph.formats.onnx.operators import role_of
from tensortune.graph.formats.onnx.values import Value, dtype_of, elements, typed
from tensortune.graph.ir import PRODUCTS, Role

QUANTISED_WEIGHTS = {
    **dict.fromkeys(["DequantizeLinear", "QuantizeLinear", "GatherBlockQuantized"], (0,)),
    **dict.fromkeys(["MatMulInteger", "ConvInteger", "MatMulInteger16"], (0, 1)),
    **dict.fromkeys(["QLinearMatMul", "QLinearAdd", "QLinearMul"], (0, 3)),
    "QLinearConv": (3, 8),
    "QGemm": (3, 6),
    "DynamicQuantizeMatMul": (1, 4),
    "MatMulIntegerToFloat": (1, 6),
    "MatMulNBits": (1, 5),
    "MatMulBnb4": (1,),
    "QAttention": (1, 2),
    "DynamicQuantizeLSTM": (1, 2, 3, 7),
}
"""The inputs that can be weights, of any type. The rest are scales and zero points."""
WEIGHTS = {
    **dict.fromkeys(["Resize", "Upsample", "Pad", "Pow", "Clip", "Dropout"], (0,)),
    **dict.fromkeys(["GroupQueryAttention", "Attention"], (0, 1, 2)),
    **dict.fromkeys(["Range", "OneHot", "NonMaxSuppression", "Where", "Shape", "Size"], ()),
    **dict.fromkeys(["LSTM", "GRU", "RNN"], (1, 2, 3, 7)),
    **QUANTISED_WEIGHTS,
    "RotaryEmbedding": (0,),
}


def parameters(steps: Sequence[Step], stored: Sequence[Value], producer: str) -> set[Value]:
    """Return the stored tensors that the exporting framework would count as parameters."""
    literals = {step.outputs[0] for step in steps if role_of(step) is Role.SOURCE}
    initializers = set(stored) - literals
    producers = {value: step for step in steps for value in step.outputs if value}
    # PyTorch does not count running statistics, and Keras does.
    slots = WEIGHTS | ({"BatchNormalization": (1, 2)} if producer == "pytorch" else {})
    found, used = set(), set()
    for step in steps:
        role = role_of(step)
        if step.op == "Mul" and any(_is_scale(each, producers) for each in step.used):
            used.update(step.used)
            continue
        for position, value in enumerate(step.inputs):
            if value is None or not (value in initializers or value in literals):
                continue
            used.add(value)
            if not value.shape or position not in slots.get(step.op, [position]):
                continue
            is_table = role is Role.LOOKUP and position == 0 and len(value.shape) > 1
            is_quantised = step.op in QUANTISED_WEIGHTS or (is_table and _is_narrow(value))
            if not is_quantised and not _is_float(value):
                continue
            if is_quantised or is_table or role in PRODUCTS:
                found.add(value)
            elif value in literals and initializers:
                continue  # Only some exporters keep weights in nodes, and then all of them.
            elif elements(value.shape) != 1 or _takes_single_weight(step, producers):
                found.add(value)
    spare = initializers - used
    return found | {each for each in spare if _is_float(each) and (elements(each.shape) or 0) > 1}


def unpack_weights(steps: Sequence[Step]) -> None:
    """Count two weights in each byte that holds two. The size in bytes stays the same."""
    for step in steps:
        packed = step.input(1)
        is_packing = step.op in ("MatMulNBits", "MatMulBnb4") and step.setting("bits", 4) == 4
        if is_packing and packed and packed.code == TensorProto.UINT8 and packed.shape:
            *rows, width = packed.shape
            if width and width < 2**62:
                packed.type = typed(TensorProto.UINT4, (*rows, 2 * width))


def _takes_single_weight(step: Step, producers: dict[Value, Step]) -> bool:
    """Whether a one-element input is a weight, as a one-unit layer's bias, and no mere number."""
    if step.op == "Add":
        return any(role_of(producers[each]) in PRODUCTS for each in step.used if each in producers)
    return step.op == "PRelu" or step.op.endswith("Normalization")


def _is_scale(value: Value, producers: dict[Value, Step]) -> bool:
    producer = producers.get(value)
    return producer is not None and producer.op == "DynamicQuantizeLinear"


def _is_float(value: Value) -> bool:
    return "float" in (dtype_of(value.type) or "")


def _is_narrow(value: Value) -> bool:
    return dtype_of(value.type) in ("int8", "uint8", "int4", "uint4")
