"""The TorchScript candidate for a PyTorch model, and the ONNX exports that go through a trace."""

from collections.abc import Iterator

from tensortune.optimize.targets.onnx.plan import exports
from tensortune.optimize.types import TORCH_FORMATS, Artifact, Call, Options, Plan, Recipe

PIPELINE = f"{__package__}.pipeline"


def recipes(original: Artifact, options: Options) -> Iterator[Recipe]:
    if original.format != "pt2":  # Tracing it would turn its free sizes into constants.
        name = "exported by tracing" if original.format == "eager" else "exported"
        module = f"{__package__}.to_onnx.export"
        yield from exports(name, module, original, options, is_fallback=True)
    call = Call(PIPELINE, "build", (original, options.per_request))
    yield Recipe("frozen", "torchscript", call, ("torch",), takes_context=True)


PLAN = Plan(TORCH_FORMATS, recipes, exploration=Call(PIPELINE, "explore"))
