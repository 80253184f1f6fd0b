"""Call a method of a TorchScript file, and find its outputs by the reader's names for them."""

from collections.abc import Collection
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import torch

from tensortune.graph.loaders.torch_script import load_method
from tensortune.optimize.pytorch.arguments import bind_source, signature_of
from tensortune.optimize.pytorch.references import plain_name
from tensortune.optimize.pytorch.source import Source, as_tensor
from tensortune.optimize.types import Artifact


@cache
def load_script(path: Path, method: str | None) -> tuple[Any, bool]:
    """Return the module in evaluation mode, and whether it was saved in training mode."""
    module = load_method(path, method)[0]
    was_training = any(getattr(part, "training", False) for part in module.modules())
    return module.eval(), was_training


class Method(torch.nn.Module):  # type: ignore[misc]
    """Calls a script's method, and returns a dictionary of tensors.

    It is needed for a method other than `forward`, or one whose result holds numbers or lists of
    any length.
    """

    def __init__(self, file: Artifact) -> None:
        super().__init__()
        self.script = load_script(file.path, file.signature)[0]
        self.training = False
        self.method, self.outputs = file.signature or "forward", file.outputs

    def forward(self, **inputs: Any) -> dict[str, Any]:
        result = getattr(self.script, self.method)(**inputs)
        parts = {plain_name(name): joined(part_of(result, name)) for name in self.outputs}
        return {name: as_tensor(part) for name, part in parts.items() if part is not None}


def scripted_source(file: Artifact, names: Collection[str]) -> Source:
    method = Method(file)
    return bind_source(method, signature_of(method.script, method.method), {}, names)


def unwrapped(source: Source) -> Source:
    """Return a source that calls the script's `forward` without a `Method` around it."""
    return replace(source, module=source.module.script)


def joined(value: Any) -> Any:
    """Flatten a container into one tensor. One that the graph does not spell out is one output."""
    if not isinstance(value, dict | list | tuple):
        return value
    items = value.values() if isinstance(value, dict) else value
    return torch.cat(
        [torch.as_tensor(joined(item)).flatten() for item in items] or [torch.empty(0)]
    )


def part_of(result: Any, output: str) -> Any:
    """Return the item of a result that has this name, such as `output.0.logits`."""
    return _part(result, output.partition(".")[2])


def _part(result: Any, path: str) -> Any:
    """Follow a dotted path into a result. A key may hold a dot itself."""
    if not path:
        return result
    if isinstance(result, dict):
        items = {str(index): item for index, item in enumerate(result.values())} | result
        key = max((k for k in items if f"{path}.".startswith(f"{k}.")), key=lambda k: len(str(k)))
        return _part(items[key], path[len(str(key)) + 1 :])
    index, _, rest = path.partition(".")
    return _part(result[int(index)], rest)
