"""The candidates that run on onnxruntime."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from tensortune.optimize.types import TORCH_FORMATS, Artifact, Call, Options, Plan, Recipe

FUSED, SHAPED = "fused attention", "inferred shapes"
FIRST_EXPORT, OTHER_EXPORT, ONE_SIZE_EXPORT = 3, 2, 1
"""Priorities. Another plan may offer exports too, and the optimisers start from any of them."""


def recipes(original: Artifact, options: Options) -> Iterator[Recipe]:
    recipe = partial(_recipe, original, options)
    needs = "torch", "onnxscript"
    if original.format in ("eager", "pt2"):
        yield recipe("exported", "export.build", *needs, priority=FIRST_EXPORT)
    if original.format == "eager":
        name, builder = "exported at one size", "export.build_at_one_size"
        yield recipe(name, builder, *needs, is_fallback=True, priority=ONE_SIZE_EXPORT)
    if original.format in (*TORCH_FORMATS, "onnx"):
        yield recipe("graph optimiser", "optimizers.by_onnxruntime")
        yield recipe("onnxslim", "optimizers.by_onnxslim", "onnxslim")
        yield recipe(FUSED, "attention.fuse", "sympy", "onnxscript")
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
