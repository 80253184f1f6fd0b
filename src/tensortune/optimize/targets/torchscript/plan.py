"""The TorchScript candidate for a PyTorch model."""

from collections.abc import Iterator

from tensortune.optimize.types import TORCH_FORMATS, Artifact, Call, Options, Recipe

FORMATS = TORCH_FORMATS
BUILDING = f"{__package__}.pipeline"


def exploration(original: Artifact) -> Call:
    return Call(BUILDING, "explore", (original,))


def recipes(original: Artifact, options: Options) -> Iterator[Recipe]:
    call = Call(BUILDING, "build", (original, options.per_request))
    yield Recipe("frozen", "torchscript", call, ("torch",), takes_context=True)
