"""A program as both formats hold it: calls of operators, in the order in which they run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tensortune.graph.ir import Port, Tensor


@dataclass(frozen=True, slots=True, eq=False)
class Call:
    """One call of an operator."""

    name: str
    op: str
    """As in `aten::add_`, without the overload."""
    inputs: tuple[Tensor, ...] = ()
    outputs: tuple[Tensor, ...] = ()
    arguments: Mapping[str, Any] = field(default_factory=dict)
    """By the schema's names: a value that is known, else a `Tensor`, or a tuple of these."""
    scope: tuple[str, ...] = ()
    bodies: tuple["Body", ...] = ()
    copies: bool = False
    """Its result is laid out otherwise than its first input, so it cannot be a reshaped view."""
    is_made_up: bool = False
    is_reached: bool = True
    """False on the side of a branch that the inputs' shapes and the model's settings rule out."""


@dataclass(frozen=True, slots=True, eq=False)
class Body:
    """The whole program, a side of a branch, or a loop's body."""

    name: str
    calls: tuple[Call, ...]
    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]

    def bodies(self) -> Iterator["Body"]:
        yield self
        for call in self.calls:
            for body in call.bodies:
                yield from body.bodies()


def tensors_in(argument: object) -> Iterator[Tensor]:
    if isinstance(argument, Tensor):
        yield argument
    elif isinstance(argument, tuple):
        for item in argument:
            yield from tensors_in(item)


def scope_of(path: str) -> tuple[str, ...]:
    """Split a module's path, but keep an index with its list, as in `layer.0`."""
    parts: list[str] = []
    for part in filter(None, path.split(".")):
        if part.isdigit() and parts and not parts[-1].rpartition(".")[2].isdigit():
            parts[-1] += f".{part}"
        else:
            parts.append(part)
    return tuple(parts)


def is_contiguous(shape: Sequence[int | None], strides: Sequence[int | None]) -> bool:
    """Whether the strides are row-major. What is unknown counts as contiguous."""
    step = 1
    for size, stride in zip(reversed(shape), reversed(strides), strict=False):
        if not size or stride is None:
            return True
        if size > 1 and stride != step:
            return False
        step *= size
    return True


@dataclass(frozen=True, slots=True)
class Script:
    """What the process that loads TorchScript hands back."""

    top: Body
    containers: set[Tensor]
    numbers: set[Tensor]
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    stored: tuple[Tensor, ...]
    remarks: tuple[str, ...]
