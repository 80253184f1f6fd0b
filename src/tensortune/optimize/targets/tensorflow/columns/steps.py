"""The steps from a column's sources to its ids: the recovered forms, and a few between them."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from tensortune.optimize.targets.tensorflow.columns.forms import (
    Crossed,
    Dense,
    Hashed,
    Slots,
    Sparse,
    Vocabulary,
)

Item = TypeVar("Item")
Source = Dense | Sparse


@dataclass(frozen=True)
class Present:
    """Whether a slot is not missing. In one that is, other steps give any value, and no error."""

    of: Source


@dataclass(frozen=True)
class Complete:
    """The same for a cross: whether each of a combination's parts is present."""

    of: Crossed


@dataclass(frozen=True)
class Fingerprint:
    of: Source


@dataclass(frozen=True)
class Checked:
    """The ids in [0, count), `beyond` for larger ones, and -1 for negative and missing ones."""

    of: Slots
    count: int
    beyond: int


Step = Slots | Present | Complete | Fingerprint | Checked


def presence(slots: Slots) -> Present | Complete:
    if isinstance(slots, Crossed):
        return Complete(slots)
    return Present(slots if isinstance(slots, Dense | Sparse) else slots.of)


def needs(step: Step) -> list[Step]:
    match step:
        case Dense() | Sparse():
            return []
        case Crossed():
            return list(step.parts)
        case Complete(Crossed(parts)):
            return list(map(presence, parts))
        case Fingerprint() | Checked():
            return [step.of, presence(step.of)]
        case Hashed():
            return [Fingerprint(step.of)]
        case Vocabulary() if step.extra_buckets:
            return [step.of, Fingerprint(step.of)]
    return [step.of]


def with_needs(steps: Iterable[Step]) -> Iterator[Step]:
    for step in steps:
        yield from with_needs(needs(step))
        yield step


def sources_of(steps: Iterable[Step]) -> list[Source]:
    return list(dict.fromkeys(s for s in with_needs(steps) if isinstance(s, Dense | Sparse)))


def tensors_of(source: Source) -> tuple[str, ...]:
    if isinstance(source, Dense):
        return (source.tensor,)
    return source.values, source.indices, source.shape


def width_of(step: Step) -> int:
    """In slots, or 0 if that is known only when the model runs."""
    match step:
        case Dense():
            return step.width or 0
        case Sparse():
            return 0
        case Crossed():
            return math.prod(map(width_of, step.parts))
    return width_of(step.of)


def grouped(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups: dict[Hashable, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())
