"""The inspections of a PyTorch model. The other targets build its candidates."""

from tensortune.optimize.types import TORCH_FORMATS, Artifact, Call

FORMATS = TORCH_FORMATS


def inventory(original: Artifact) -> Call:
    return Call(f"{__package__}.inventory", "inventory", (original,))


def state_search(original: Artifact) -> Call:
    return Call(f"{__package__}.state", "search", (original,))
