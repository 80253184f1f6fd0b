"""The recipes for candidates that run on onnxruntime."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from tensortune.optimize.types import TORCH_FORMATS, Artifact, Call, Options, Plan, Recipe

FUSED, SHAPED = "fused attention", "inferred shapes"


def recipes(original: Artifact, options: Options) -> Iterator[Recipe]:
    recipe = partial(_recipe, original, options)
    if original.format in ("eager", "pt2"):
        yield from exports("exported", f"{__package__}.export", original, options, "onnxscript")
    if original.format in (*TORCH_FORMATS, "onnx"):
        yield recipe("graph optimiser", "optimizers.by_onnxruntime")
        yield recipe("onnxslim", "optimizers.by_onnxslim", "onnxslim")
        yield recipe(FUSED, "attention.fuse", "sympy", "onnxscript")
    if original.serialised and not options.unpacks_examples:
        return
    if options.device == "cuda":
        yield recipe(SHAPED, "shape_inference.declare_ranks", "sympy")
    if options.precision == "int8":
        yield recipe("dynamic int8", "int8.quantize.dynamic", is_lossy=True)
        yield recipe("calibrated int8", "int8.quantize.calibrated", is_lossy=True)
    if options.precision == "fp16":
        yield recipe("fp16", "fp16.convert", "sympy", is_lossy=True)


def exports(
    name: str,
    module: str,
    original: Artifact,
    options: Options,
    *needs: str,
    is_fallback: bool = False,
) -> Iterator[Recipe]:
    """Yield the recipes for a module's `build`: with free sizes, and then with images of one size.

    Another plan may offer exports too. All come before the optimisers, which start from any.
    """
    needs = ("torch", *needs, "onnxruntime")
    recipe = partial(Recipe, target="onnx", needs=needs, takes_context=True)
    free, fixed = (Call(module, "build", (original, options, each)) for each in (False, True))
    yield recipe(name, build=free, is_fallback=is_fallback, priority=2)
    if original.format != "pt2":
        yield recipe(f"{name} at one size", build=fixed, is_fallback=True, priority=1)


def _recipe(
    original: Artifact, options: Options, name: str, builder: str, *needs: str, **kind: Any
) -> Recipe:
    module, _, function = builder.rpartition(".")
    call = Call(f"{__package__}.{module}", function, (original, options))
    return Recipe(name, "onnx", call, (*needs, "onnxruntime"), takes_context=True, **kind)


# TensorFlow's target makes its own ONNX file, which is only lowered in precision here.
PLAN = Plan((*TORCH_FORMATS, "onnx", "saved_model", "graphdef"), recipes)
