"""The candidates that run on onnxruntime."""

from collections.abc import Iterator
from functools import partial

from tensortune.optimize.models import TORCH_FORMATS, Artifact, Call, Recipe, Request

FORMATS = (*TORCH_FORMATS, "onnx", "saved_model", "graphdef")
"""TensorFlow's target makes its own ONNX file, which is only lowered in precision here."""
FUSED, SHAPED = "fused attention", "inferred shapes"


def recipes(original: Artifact, request: Request) -> Iterator[Recipe]:
    recipe = partial(_recipe, original, request)
    if original.format == "pt2":  # Tracing it would turn its free sizes into constants.
        yield recipe("exported", "exporting.by_dynamo", "torch", "onnxscript")
    elif original.format in TORCH_FORMATS:
        yield recipe("exported", "exporting.by_tracing", "torch")
        fallback = partial(recipe, is_fallback=True)
        yield fallback("exported by dynamo", "exporting.by_dynamo", "torch", "onnxscript")
        yield fallback("exported at one size", "exporting.at_one_size", "torch")
    if original.format in (*TORCH_FORMATS, "onnx"):
        yield recipe("graph optimiser", "optimizers.by_onnxruntime")
        yield recipe("onnxslim", "optimizers.by_onnxslim", "onnxslim")
        yield recipe(FUSED, "attention.fuse", "sympy")
    if original.serialised and not request.unpacks_examples:
        return
    if request.device == "cuda":
        yield recipe(SHAPED, "shapes.inferred", "sympy")
    if request.precision == "int8":
        yield recipe("dynamic int8", "quantizing.dynamic", is_lossy=True)
        yield recipe("calibrated int8", "quantizing.calibrated", is_lossy=True)
    if request.precision == "fp16":
        yield recipe("fp16", "halving.halve", "sympy", is_lossy=True)


def _recipe(
    original: Artifact, request: Request, name: str, builder: str, *needs: str, **kind: bool
) -> Recipe:
    module, _, function = builder.partition(".")
    call = Call(f"{__package__}.{module}", function, (original, request))
    return Recipe(name, "onnx", call, (*needs, "onnxruntime"), takes_material=True, **kind)
