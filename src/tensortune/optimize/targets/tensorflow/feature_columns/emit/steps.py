"""The steps from a column's sources to its ids: the matched forms, and a few between them."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from tensortune.optimize.targets.tensorflow.feature_columns.column_ir import (
    Crossed,
    Dense,
    Hashed,
    Slots,
    Sparse,
    Vocabulary,
    sources,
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
    """The 64-bit hash of each value, before it is reduced to a bucket."""

    of: Source


@dataclass(frozen=True)
class Checked:
    """The ids in [0, count), `beyond` for larger ones, and -1 for negative and missing ones."""

    of: Slots
    count: int
    beyond: int


Step = Slots | Present | Complete | Fingerprint | Checked


def root_of(step: Step) -> Source | Crossed:
    """Return what decides how many slots a step has."""
    return step if isinstance(step, Dense | Sparse | Crossed) else root_of(step.of)


def presence(slots: Slots) -> Present | Complete:
    """Return the step that tells which of these slots are present."""
    root = root_of(slots)
    return Complete(root) if isinstance(root, Crossed) else Present(root)


def needs(step: Step) -> list[Step]:
    """Return the steps that one is computed from."""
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
    """Yield the steps, each after all that it needs."""
    for step in steps:
        yield from with_needs(needs(step))
        yield step


def sources_of(steps: Iterable[Step]) -> list[Source]:
    return list(dict.fromkeys(source for step in steps for source in sources(root_of(step))))


def width_of(step: Step) -> int:
    """Return the number of slots, or 0 if that is known only when the model runs."""
    widths = (s.width or 0 if isinstance(s, Dense) else 0 for s in sources(root_of(step)))
    return math.prod(widths)


def grouped(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups: dict[Hashable, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())
