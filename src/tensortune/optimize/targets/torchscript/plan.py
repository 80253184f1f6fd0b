"""The TorchScript candidate for a PyTorch model."""

from collections.abc import Iterator

from tensortune.optimize.types import TORCH_FORMATS, Artifact, Call, Options, Plan, Recipe

PIPELINE = f"{__package__}.pipeline"


def recipes(original: Artifact, options: Options) -> Iterator[Recipe]:
    call = Call(PIPELINE, "build", (original, options.per_request))
    yield Recipe("frozen", "torchscript", call, ("torch",), takes_context=True)


PLAN = Plan(TORCH_FORMATS, recipes, exploration=Call(PIPELINE, "explore"))
