"""Call an exported program with its inputs, and give its result the structure that it had."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import torch

from tensortune.graph.formats.torch.pt2.ports import Keys, input_names, named_results
from tensortune.graph.loaders.torch_export import Program
from tensortune.optimize.pytorch.arguments import nested
from tensortune.optimize.pytorch.source import Source, as_tensor, leaves


class Exported(torch.nn.Module):  # type: ignore[misc]
    """A `.pt2` as a module that takes and returns the containers that its original did."""

    def __init__(self, program: Program) -> None:
        super().__init__()
        self.program, self.graph_module = program, program.module
        self.results = named_results(program.stored["graph_module"])
        self.names = list(input_names(program.stored["graph_module"]))
        self.arguments, self.training = nested(self.names), False

    def train(self, mode: bool = True) -> "Exported":
        """Do nothing. The export has fixed the mode, and torch's own method would raise."""
        return self

    def forward(self, *arguments: Any) -> Any:
        tensors = dict(leaves("", dict(zip(self.arguments, arguments, strict=True))))
        inputs = [tensors[name] for name in self.names]
        flat = self.graph_module(*self.program.with_constants(inputs))
        return _rebuilt({e.keys: as_tensor(flat[e.position]) for e in self.results.values()})


@cache
def exported_source(path: Path, signature: str | None) -> Source:
    module = Exported(Program(path, signature))
    return Source(module, module.arguments, len(module.arguments))


def _rebuilt(values: Mapping[Keys, Any]) -> Any:
    """Nest values by their keys. A constant in a tuple becomes None, to keep the others' places."""
    if not values or () in values:
        return values.get(())
    keys = list(dict.fromkeys(way[0] for way in values))

    def part(key: int | str) -> Any:
        return _rebuilt({way[1:]: value for way, value in values.items() if way[0] == key})

    if isinstance(keys[-1], int):
        return tuple(map(part, range(keys[-1] + 1)))
    return {key: part(key) for key in keys}
