"""A PyTorch module, and the way from named tensors to its arguments and back from its result."""

import copy
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import torch

from tensortune.optimize.pytorch.references import plain_name
from tensortune.optimize.types import Arrays

Tensors = Mapping[str, Any]


@dataclass(frozen=True)
class Input:
    """Stands for a tensor among the arguments. One in a container is named as `batch.ids`."""

    name: str


@dataclass(frozen=True)
class Source:
    """A module, with the arguments that it is called with."""

    module: Any
    """In evaluation mode. It is shared, so copy it before changing it."""
    arguments: Mapping[str, Any]
    """By the parameters' names, in their order: `Input`s, containers of them, and constants."""
    positional: int = 0
    """How many of the first cannot be passed by name."""
    bfloat16: tuple[str, ...] = ()
    """The inputs of that type, which NumPy lacks."""

    @property
    def inputs(self) -> list[str]:
        return [leaf.name for _, leaf in leaves("", self.arguments) if isinstance(leaf, Input)]

    def tensors(self, arrays: Arrays) -> dict[str, Any]:
        """Convert a sample to tensors, in the order of `inputs`."""
        tensors = {name: torch.tensor(arrays[name]) for name in self.inputs}
        return tensors | {name: tensors[name].bfloat16() for name in self.bfloat16}

    def filled(self, tensors: Tensors) -> dict[str, Any]:
        """Return the arguments, with a tensor in place of each `Input`."""

        def fill(_: str, leaf: Any) -> Any:
            return tensors[leaf.name] if isinstance(leaf, Input) else leaf

        return {name: mapped(name, value, fill) for name, value in self.arguments.items()}

    def split(self, tensors: Tensors) -> tuple[list[Any], dict[str, Any]]:
        """Return the positional arguments and the keywords."""
        items = list(self.filled(tensors).items())
        return [value for _, value in items[: self.positional]], dict(items[self.positional :])

    def call(self, tensors: Tensors, module: Any = None) -> Any:
        """Run the module, or else `module`, which may be a changed copy or a compiled one."""
        ordered, named = self.split(tensors)
        return (self.module if module is None else module)(*ordered, **named)


def named_outputs(result: Any) -> dict[str, Any]:
    """Return the tensors of a result, as `output`, `output_0`, `logits` or `hidden_states.0`."""
    found = leaves("output", result)
    return {plain_name(name): leaf for name, leaf in found if isinstance(leaf, torch.Tensor)}


def leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Yield the values in nested containers, each with its dotted path below `name`."""
    if (parts := parts_of(value)) is None:
        yield name, value
    for key, item in (parts or {}).items():
        yield from leaves(f"{name}.{key}" if name else str(key), item)


def mapped(name: str, value: Any, change: Callable[[str, Any], Any]) -> Any:
    """Return the same containers around `change(name, leaf)`."""
    if (parts := parts_of(value)) is None:
        return change(name, value)
    items = {key: mapped(f"{name}.{key}", item, change) for key, item in parts.items()}
    if isinstance(value, Mapping):
        return items
    if isinstance(value, list):
        return list(items.values())
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(items.values())
    record = copy.copy(value)
    for key, item in items.items():
        object.__setattr__(record, key, item)  # It may be frozen.
    return record


def parts_of(value: Any) -> Mapping[Any, Any] | None:
    """Return the items of a container or the fields of a dataclass, and None for a leaf."""
    if isinstance(value, torch.Tensor | Input | type):
        return None
    if isinstance(value, Mapping):
        return value
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    return {f.name: getattr(value, f.name) for f in fields(value)} if is_dataclass(value) else None


def as_tensor(value: Any) -> Any:
    """Wrap a Python number in a tensor. A float becomes float64, as it is that wide."""
    wide = torch.float64 if isinstance(value, float) else None
    return value if torch.is_tensor(value) else torch.tensor(value, dtype=wide)


def as_array(tensor: Any) -> Any:
    """Return a copy for NumPy, in which bfloat16 becomes float32."""
    plain = tensor.detach().cpu()
    return (plain.float() if plain.dtype == torch.bfloat16 else plain).numpy().copy()


def type_name(tensor: Any) -> str:
    return str(tensor.dtype).removeprefix("torch.")


def is_close(got: Any, wanted: Any, share: float) -> bool:
    """Whether two tensors agree. Floats may differ by this share of the largest magnitude."""
    if got.shape != wanted.shape or got.dtype != wanted.dtype:
        return False
    sizes = wanted.double().nan_to_num(0, 0, 0).abs()
    margin = share * float(sizes.max()) if wanted.numel() and wanted.is_floating_point() else 0
    return bool(torch.allclose(got.double(), wanted.double(), 0, margin, equal_nan=True))
