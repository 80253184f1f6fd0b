"""Infer the output types of onnxruntime's own operators, for which ONNX has no rules."""

from dataclasses import replace

from onnx import TensorProto, TypeProto

from tensortune.graph.formats.onnx.inference import Inference
from tensortune.graph.formats.onnx.name_resolution import Step
from tensortune.graph.formats.onnx.operators import MICROSOFT
from tensortune.graph.formats.onnx.values import UNKNOWN, Value, shape_of, typed
from tensortune.graph.ir import Shape

LIKE_FIRST_INPUT = """Gelu FastGelu QuickGelu BiasGelu BiasAdd BiasSoftmax BiasDropout GroupNorm
    SkipGroupNorm RotaryEmbedding QLinearSigmoid QLinearLeakyRelu QLinearSoftmax Trilu""".split()
STAND_INS = {
    "FusedConv": ("Conv", (0, 1), 0),
    "FusedGemm": ("Gemm", (0, 1), 0),
    "FusedMatMul": ("MatMul", (0, 1), 0),
    "TransposeMatMul": ("MatMul", (0, 1), 0),
    "GemmFastGelu": ("MatMul", (0, 1), 0),
    "DynamicQuantizeMatMul": ("MatMul", (0, 1), 0),
    "MatMulIntegerToFloat": ("MatMul", (0, 1), 2),
    "QGemm": ("Gemm", (0, 3), 8),
    "QLinearConv": ("Conv", (0, 3), 7),
    "QLinearAdd": ("Add", (0, 3), 0),
    "QLinearMul": ("Mul", (0, 3), 0),
    "QLinearAveragePool": ("AveragePool", (0,), 0),
    "QLinearGlobalAveragePool": ("GlobalAveragePool", (0,), 0),
    "QuantizeLinear": ("Identity", (0,), 2),
    "DequantizeLinear": ("Identity", (0,), 1),
}
"""A standard operator with the same shape, its inputs, and the input with the output's type."""
SHAPING = {
    "Gemm": ["transA", "transB"],
    "Conv": "auto_pad dilations group kernel_shape pads strides".split(),
    "AveragePool": "auto_pad ceil_mode kernel_shape pads strides".split(),
}
OTHER_LAYOUTS = "channels_last", "transBatchA", "transBatchB"
ABSENT = Value("")


def fused_types(step: Step, inference: Inference) -> list[TypeProto]:
    """Return the types of its first outputs, as far as they are known."""
    first, second, third = (step.input(at) or ABSENT for at in range(3))
    if not step.domain and step.op.endswith("LayerNormalization"):  # Before ONNX had it, too.
        return [typed(second.code, first.shape)]
    if step.domain != MICROSOFT:
        return []
    if step.op in LIKE_FIRST_INPUT:
        return [first.type]
    if step.op in STAND_INS:
        return [_by_stand_in(step, inference)]
    match step.op, first.shape, second.shape, third.shape:
        case "SkipLayerNormalization" | "SkipSimplifiedLayerNormalization", _, _, _:
            return [first.type, UNKNOWN, UNKNOWN, first.type]
        case "MatMulNBits" | "MatMulBnb4", (*rows, _), _, _:
            return [typed(first.code, (*rows, step.setting("N", 0)))]
        case "EmbedLayerNormalization", (batch, length), _, (_, width):
            embedded = typed(third.code, (batch, length, width))
            return [embedded, typed(TensorProto.INT32, (batch,)), embedded]
        case "Attention" | "QAttention", (batch, length, _), (_, int(projected)), _:
            width = (step.setting("qkv_hidden_sizes", []) or [projected // 3])[-1]
            code = first.code if step.op == "Attention" else third.code
            return [typed(code, (batch, length, width))] if isinstance(width, int) else []
        case "MultiHeadAttention", (batch, length, _), _, (_, _, width):
            return [typed(first.code, (batch, length, width))]
        case "GroupQueryAttention", _, (_, _, _), _:
            return [first.type]
    return []


def _by_stand_in(step: Step, inference: Inference) -> TypeProto:
    op, positions, typed_like = STAND_INS[step.op]
    if any(step.setting(name, 0) for name in OTHER_LAYOUTS):
        return UNKNOWN
    shapes = [(step.input(at) or ABSENT).shape for at in positions]
    if op == "MatMul":
        shapes = [_turned(step, *each) for each in zip(("transA", "transB"), shapes, strict=True)]
    stand_in = replace(
        step,
        domain="",
        op=op,
        version=19,
        inputs=[Value("", type=typed(TensorProto.FLOAT, shape)) for shape in shapes],
        outputs=[ABSENT],
        attributes={n: step.attributes[n] for n in SHAPING.get(op, ()) if n in step.attributes},
    )
    ((found, _),) = inference.results(stand_in) or [(UNKNOWN, None)]
    default = TensorProto.UINT8 if step.op == "QuantizeLinear" else TensorProto.FLOAT
    model = step.input(typed_like)
    return typed(model.code if model else default, shape_of(found))


def _turned(step: Step, flag: str, shape: Shape) -> Shape:
    return shape[:-2] + shape[:-3:-1] if shape and step.setting(flag, 0) else shape
