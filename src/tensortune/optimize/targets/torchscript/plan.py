"""The TorchScript candidate for a PyTorch model, and the ONNX exports that go through a trace."""

from collections.abc import Iterator

from tensortune.optimize.targets.onnx.plan import ONE_SIZE_EXPORT, OTHER_EXPORT
from tensortune.optimize.types import TORCH_FORMATS, Artifact, Call, Options, Plan, Recipe

PIPELINE = f"{__package__}.pipeline"
EXPORT_NAMES = {
    "eager": ("exported by tracing", "exported by tracing at one size"),
    "torchscript": ("exported", "exported at one size"),
}
"""A `.pt2` has none, as tracing it would turn its free sizes into constants."""
EXPORT_BUILDERS = {"build": OTHER_EXPORT, "build_at_one_size": ONE_SIZE_EXPORT}


def recipes(original: Artifact, options: Options) -> Iterator[Recipe]:
    for name, builder in zip(EXPORT_NAMES.get(original.format, ()), EXPORT_BUILDERS, strict=False):
        yield Recipe(
            name,
            "onnx",
            Call(f"{__package__}.to_onnx.export", builder, (original, options)),
            ("torch", "onnxruntime"),
            is_fallback=True,
            takes_context=True,
            priority=EXPORT_BUILDERS[builder],
        )
    call = Call(PIPELINE, "build", (original, options.per_request))
    yield Recipe("frozen", "torchscript", call, ("torch",), takes_context=True)


PLAN = Plan(TORCH_FORMATS, recipes, exploration=Call(PIPELINE, "explore"))
