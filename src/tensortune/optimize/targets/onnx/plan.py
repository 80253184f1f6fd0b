"""The candidates that run on onnxruntime."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from tensortune.optimize.types import TORCH_FORMATS, Artifact, Call, Options, Plan, Recipe

FUSED, SHAPED = "fused attention", "inferred shapes"


def recipes(original: Artifact, options: Options) -> Iterator[Recipe]:
    recipe = partial(_recipe, original, options)
    if original.format == "pt2":  # Tracing it would turn its free sizes into constants.
        yield recipe("exported", "export.by_dynamo", "torch", "onnxscript")
    elif original.format in TORCH_FORMATS:
        yield recipe("exported", "export.by_tracing", "torch")
        fallback = partial(recipe, is_fallback=True)
        yield fallback("exported by dynamo", "export.by_dynamo", "torch", "onnxscript")
        yield fallback("exported at one size", "export.at_one_size", "torch")
    if original.format in (*TORCH_FORMATS, "onnx"):
        yield recipe("graph optimiser", "optimizers.by_onnxruntime")
        yield recipe("onnxslim", "optimizers.by_onnxslim", "onnxslim")
        yield recipe(FUSED, "attention.fuse", "sympy")
    if original.serialised and not options.unpacks_examples:
        return
    if options.device == "cuda":
        yield recipe(SHAPED, "shape_inference.inferred", "sympy")
    if options.precision == "int8":
        yield recipe("dynamic int8", "int8.quantize.dynamic", is_lossy=True)
        yield recipe("calibrated int8", "int8.quantize.calibrated", is_lossy=True)
    if options.precision == "fp16":
        yield recipe("fp16", "fp16.halve", "sympy", is_lossy=True)


def _recipe(
    original: Artifact, options: Options, name: str, builder: str, *needs: str, **kind: Any
) -> Recipe:
    module, _, function = builder.rpartition(".")
    call = Call(f"{__package__}.{module}", function, (original, options))
    return Recipe(name, "onnx", call, (*needs, "onnxruntime"), takes_context=True, **kind)


# TensorFlow's target makes its own ONNX file, which is only lowered in precision here.
PLAN = Plan((*TORCH_FORMATS, "onnx", "saved_model", "graphdef"), recipes)
