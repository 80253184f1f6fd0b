"""Present a model to an exporter as a function from tensors to tensors, and leave it unchanged."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch

from tensortune.optimize.pytorch.source import Source, named_outputs


class FlatModule(torch.nn.Module):  # type: ignore[misc]
    """Takes tensors in the order of `Source.inputs`, and returns the named outputs as a tuple."""

    def __init__(self, source: Source, outputs: Sequence[str]) -> None:
        super().__init__()
        self.model, self.training = source.module, False
        self._source, self._outputs = source, outputs

    def forward(self, *tensors: Any) -> tuple[Any, ...]:
        named = dict(zip(self._source.inputs, tensors, strict=True))
        found = named_outputs(self._source.call(named))
        return tuple(found[name] for name in self._outputs)


@contextmanager
def untouched(root: Any) -> Iterator[None]:
    """Run without gradients or warnings, and then undo what the run stored in the model.

    A conversion may run a side of a branch that the model itself never would.
    """
    modules = [each for each in root.modules() if not isinstance(each, torch.jit.ScriptModule)]
    tables = [(table, dict(table)) for each in modules for table in (vars(each), each._buffers)]
    buffers = [(buffer, buffer.clone()) for buffer in root.buffers()]
    try:
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            yield
    finally:
        for table, before in tables:
            table.clear()
            table.update(before)
        for buffer, before in buffers:
            if not torch.equal(buffer, before):
                buffer.detach().copy_(before)
