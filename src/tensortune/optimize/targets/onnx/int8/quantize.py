"""Build the int8 candidates, with onnxruntime's quantiser."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

import onnx
from onnxruntime.quantization import QuantType, quantize_dynamic, quantize_static

from tensortune.core.quantities import counted
from tensortune.optimize.targets.onnx.block_skip_layernorm import keep_residuals_apart
from tensortune.optimize.targets.onnx.candidate_files import first_file, verified_files, write_like
from tensortune.optimize.targets.onnx.graphs import FILE, graphs_in, nodes_in, opset_of
from tensortune.optimize.targets.onnx.int8.bias_correction import correct_biases
from tensortune.optimize.targets.onnx.int8.smoothquant import PRODUCTS, products, smooth
from tensortune.optimize.targets.onnx.plan import FUSED
from tensortune.optimize.targets.onnx.sessions import feeds_for, simplify
from tensortune.optimize.types import Artifact, BuildContext, Inapplicable, Options

DYNAMIC = (*PRODUCTS, "LSTM")
"""Convolutions are slower this way than in float32."""
CONVOLUTIONAL = "Conv Relu Clip Add Concat MaxPool AveragePool GlobalAveragePool".split()
"""These stay in 8 bits from one convolution to the next. The head stays in float32."""
MIN_SHARE = 0.2
"""Of the weights that are multiplied by."""
FIRST_WITH_CHANNEL_SCALES = 13
SEVEN_BITS = "Weights have 7 bits, as 8 overflow on processors without VNNI."


def dynamic(folder: Path, context: BuildContext, original: Artifact, options: Options) -> list[str]:
    """Quantise matrix products, with activations' scales that are found in each run."""
    start = verified_files(context).get(FUSED) or first_file(context, original)
    model = _prepare(start)
    if _weights(model, DYNAMIC) <= MIN_SHARE * _weights(model, (*DYNAMIC, "Conv")):
        raise Inapplicable("too few of its weights are float32 ones of matrix products")
    evened = _smooth(model, context)
    model = _quantize(model, partial(quantize_dynamic, op_types_to_quantize=DYNAMIC), {})
    told = (
        "Matrix products run in int8, with scales that are found in each run, so a row's "
        "result depends a little on the rest of its batch."
    )
    return [told, SEVEN_BITS, *evened, *write_like(start, model, folder, options)]


def calibrated(
    folder: Path, context: BuildContext, original: Artifact, options: Options
) -> list[str]:
    """Quantise convolutions, or else matrix products, with ranges from the calibration samples."""
    start = first_file(context, original)
    if not context.calibration:
        raise Inapplicable("it needs two or more real samples: give --inputs")
    model = _prepare(start)
    convolutions, matrices = (_weights(model, each) for each in (["Conv"], PRODUCTS))
    if not convolutions + matrices:
        raise Inapplicable("it has no convolutions or matrix products with weights in float32")
    model = _with_channel_scales(model)
    feeds = (feeds_for(model, arrays) for arrays in context.calibration)
    quantize = partial(
        quantize_static,
        calibration_data_reader=SimpleNamespace(get_next=lambda: next(feeds, None)),
        activation_type=QuantType.QUInt8,
    )
    if sum(node.op_type == "Conv" for node in model.graph.node) > len(products(model.graph)):
        what, evened = "Convolutions", ["Biases make up for the weights' rounding."]
        correct_biases(model, context.calibration)
        model = _quantize(model, partial(quantize, op_types_to_quantize=CONVOLUTIONAL), {})
    else:  # Masks, softmaxes and norms have ranges that 8 bits cannot hold.
        what, evened = "Matrix products", _smooth(model, context)
        names = [node.name for node, _ in products(model.graph)]
        quantize = partial(quantize, op_types_to_quantize=PRODUCTS, nodes_to_quantize=names)
        model = _quantize(model, quantize, {"OpTypesToExcludeOutputQuantization": PRODUCTS})
    told = f"{what} run in int8, with ranges from the calibration samples."
    return [told, SEVEN_BITS, *evened, *write_like(start, model, folder, options)]


def _prepare(path: Path) -> Any:
    """Fold batch norms and transposes into the weights."""
    model = simplify(path, without=["MatMulAddFusion"])
    keep_residuals_apart(model)
    return _named(model)


def _named(model: Any) -> Any:
    """Give each node a name, as the quantiser tells them apart by that."""
    for number, node in enumerate(nodes_in(model)):
        node.name = node.name or f"{node.op_type}/{number}"
    return model


def _with_channel_scales(model: Any) -> Any:
    """Raise the opset to one that has a scale for each channel.

    The quantiser writes them into any opset, and the file then does not load.
    """
    if opset_of(model) >= FIRST_WITH_CHANNEL_SCALES:
        return model
    try:
        return _named(onnx.version_converter.convert_version(model, FIRST_WITH_CHANNEL_SCALES))
    except (RuntimeError, onnx.version_converter.ConvertError) as error:
        told = f"it needs opset {FIRST_WITH_CHANNEL_SCALES}, to which onnx cannot convert it"
        raise Inapplicable(f"{told}: export it again") from error


def _weights(model: Any, kinds: Iterable[str]) -> int:
    """Count the float32 weights that operators of these kinds read."""
    read = {name for node in nodes_in(model) if node.op_type in kinds for name in node.input[1:]}
    return sum(
        math.prod(each.dims)
        for graph in graphs_in(model.graph)
        for each in graph.initializer
        if each.name in read and each.data_type == onnx.TensorProto.FLOAT
    )


def _smooth(model: Any, context: BuildContext) -> list[str]:
    count = smooth(model, context.calibration)
    told = f"The outlying channels of {counted(count, 'activation')} were moved into the weights."
    return [told] if count else []


def _quantize(model: Any, quantize: Callable[..., None], options: dict[str, object]) -> Any:
    """Run a quantiser on a loaded model. Given a path, it would write beside the user's file."""
    # Shape inference does not know the types behind onnxruntime's own operators.
    options = {"DefaultTensorType": onnx.TensorProto.FLOAT, "EnableSubgraph": True, **options}
    with TemporaryDirectory() as folder:
        path = Path(folder, FILE)
        quantize(
            model,
            path,
            per_channel=True,
            reduce_range=True,
            use_external_data_format=True,
            extra_options=options,
        )
        return onnx.load(path)
