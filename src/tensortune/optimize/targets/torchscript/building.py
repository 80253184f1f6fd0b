"""What the frame calls in its child process."""

import warnings
from pathlib import Path

import torch

from tensortune.optimize.models import Artifact, Insight, Material
from tensortune.optimize.sources.opening import open_source
from tensortune.optimize.sources.scripted import loaded
from tensortune.optimize.targets.torchscript.converting import converted, reloaded
from tensortune.optimize.targets.torchscript.reaching import explored


def build(folder: Path, material: Material, original: Artifact) -> list[str]:
    """A module that `optimize_for_inference` has changed may not load again, so it is not used."""
    source = open_source(original)
    with warnings.catch_warnings(action="ignore"):
        if original.format == "torchscript" and original.signature in (None, "forward"):
            module, notes = loaded(original.path, original.signature)[0], []
        else:
            conversion = converted(source, material.examples)
            module, notes = reloaded(conversion.module), list(conversion.notes)
        torch.jit.save(torch.jit.freeze(module.eval()), folder / "model.pt")
    return [*notes, "Froze the weights into the graph."]


def explore(material: Material, original: Artifact) -> Insight:
    return explored(open_source(original), material.examples)
