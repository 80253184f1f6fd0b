"""Give a TorchScript model the plain tensors that Triton's backend takes and returns."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from tensortune.optimize.models import Arrays, Artifact
from tensortune.optimize.sources.opening import open_source
from tensortune.optimize.sources.references import plain_name
from tensortune.optimize.sources.source import named_outputs


def write_flat(model: Artifact, example: Arrays, path: Path) -> None:
    """The backend binds by order, and knows no scalars. A traced call keeps its branches."""
    source = open_source(replace(model, examples=[example]))

    def forward(self: Any, *tensors: Any) -> tuple[Any, ...]:
        pairs = zip(model.inputs, tensors, strict=True)
        named = {name: each if example[name].ndim else each.reshape(()) for name, each in pairs}
        outputs = named_outputs(source.call(named, self.model))
        return tuple(torch.atleast_1d(outputs[plain_name(name)]) for name in model.outputs)

    flat = type("Flat", (torch.nn.Module,), {"forward": forward})()
    flat.model = source.module
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        tensors = tuple(torch.atleast_1d(torch.tensor(example[name])) for name in model.inputs)
        torch.jit.trace(flat.eval(), tensors, check_trace=False).save(str(path))
