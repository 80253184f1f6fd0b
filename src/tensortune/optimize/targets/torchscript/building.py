"""What the frame calls in its child process."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import torch

from tensortune.optimize.models import BATCH, Artifact, Insight, Material
from tensortune.optimize.sources.opening import open_source
from tensortune.optimize.sources.placement import follow_device
from tensortune.optimize.sources.scripted import loaded
from tensortune.optimize.targets.torchscript.converting import converted, reloaded
from tensortune.optimize.targets.torchscript.interface import with_interface
from tensortune.optimize.targets.torchscript.reaching import explored
from tensortune.optimize.targets.torchscript.tracing import result_of


def build(
    folder: Path, material: Material, original: Artifact, per_request: Sequence[str] = ()
) -> list[str]:
    """A module that `optimize_for_inference` has changed may not load again, so it is not used."""
    source, repeated = open_source(original), _repeated(original, per_request)
    is_ready = original.format == "torchscript" and original.signature in (None, "forward")
    with warnings.catch_warnings(action="ignore"):
        if is_ready and not repeated:
            module, notes = loaded(original.path, original.signature)[0], []
        else:
            conversion = converted(source, material.examples)
            module, notes = conversion.module, [] if is_ready else conversion.notes
            if repeated:
                result = result_of(source, material.examples[0])
                module = with_interface(module.flat, source, result, conversion.outputs, repeated)
            module = reloaded(module)
        frozen = torch.jit.freeze(module.eval())
        follow_device(frozen.graph)
        torch.jit.save(frozen, folder / "model.pt")
    return [*notes, "Froze the weights into the graph."]


def _repeated(original: Artifact, per_request: Sequence[str]) -> dict[str, tuple[str, int]]:
    items = [
        (name, axis)
        for name, slot in original.inputs.items()
        for axis, size in enumerate(slot.shape or ())
        if size == BATCH and name not in per_request
    ]
    return dict.fromkeys(per_request, items[0]) if per_request else {}


def explore(material: Material, original: Artifact) -> Insight:
    return explored(open_source(original), material.examples)
