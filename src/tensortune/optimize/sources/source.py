"""A PyTorch module, and the way from named tensors to its arguments and back from its result."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import torch

from tensortune.optimize.models import Arrays
from tensortune.optimize.sources.references import plain_name

Tensors = Mapping[str, Any]


@dataclass(frozen=True)
class Input:
    """Stands for a tensor among the arguments. One in a container is named as `batch.ids`."""

    name: str


@dataclass(frozen=True)
class Source:
    module: Any
    """In evaluation mode. It is shared, so copy it before changing it."""
    arguments: Mapping[str, Any]
    """By the parameters' names, in their order: `Input`s, containers of them, and constants."""
    positional: int = 0
    """How many of the first cannot be passed by name."""

    @property
    def inputs(self) -> list[str]:
        return [leaf.name for _, leaf in leaves("", self.arguments) if isinstance(leaf, Input)]

    def tensors(self, arrays: Arrays) -> dict[str, Any]:
        return {name: torch.tensor(arrays[name]) for name in self.inputs}

    def filled(self, tensors: Tensors) -> dict[str, Any]:
        return {name: _filled(value, tensors) for name, value in self.arguments.items()}

    def call(self, tensors: Tensors, module: Any = None) -> Any:
        """`module` may be a changed copy, or a compiled one."""
        items = list(self.filled(tensors).items())
        ordered = [value for _, value in items[: self.positional]]
        callee = self.module if module is None else module
        return callee(*ordered, **dict(items[self.positional :]))


def named_outputs(result: Any) -> dict[str, Any]:
    """Return the tensors of a result, as `output`, `output_0`, `logits` or `hidden_states.0`."""
    found = leaves("output", result)
    return {plain_name(name): leaf for name, leaf in found if isinstance(leaf, torch.Tensor)}


def leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping | list | tuple):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from leaves(f"{name}.{key}" if name else str(key), item)
    else:
        yield name, value


def _filled(value: Any, tensors: Tensors) -> Any:
    if isinstance(value, Input):
        return tensors[value.name]
    if isinstance(value, Mapping):
        return {key: _filled(item, tensors) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [_filled(item, tensors) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return value
