"""Recognise and draw integer inputs that describe other inputs: offsets, lengths, segment ids."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from tensortune.graph.inputs import Array
from tensortune.optimize.inputs.clues.types import Clues, Use
from tensortune.optimize.inputs.schema import Field
from tensortune.optimize.types import Arrays

OFFSETS = re.compile(r"offset|splits|indptr|cu_seq", re.IGNORECASE)
CLOSED_OFFSETS = re.compile(r"splits|indptr|cu_seq", re.IGNORECASE)
LENGTHS = re.compile(r"(^|[_.]|seq)len(gth)?s?($|[_.:])", re.IGNORECASE)
Shapes = Mapping[str, tuple[int, ...]]


class Structure(Protocol):
    """A constraint that ties an integer input's values to the other inputs."""

    def drawn(self, count: int, arrays: Arrays, random: np.random.Generator) -> Array:
        """Return so many values that fit the other arrays."""

    def fits(self, values: Array, arrays: Arrays) -> bool: ...


@dataclass(frozen=True)
class Offsets:
    """Where each bag starts in the first axis of `items`. Some bags are empty."""

    items: str
    is_closed: bool
    """Whether the last value is the end of the last bag."""

    def drawn(self, count: int, arrays: Arrays, random: np.random.Generator) -> Array:
        end = len(arrays[self.items])
        values = np.sort(random.integers(0, end + self.is_closed, count))
        if self.is_closed:
            values[-1:] = end
        values[:1] = 0
        return values

    def fits(self, values: Array, arrays: Arrays) -> bool:
        end = len(arrays[self.items])
        rises = values.size > 0 and values[0] == 0 and (values[1:] >= values[:-1]).all()
        return bool(rises and (values[-1] == end if self.is_closed else values[-1] <= end))


@dataclass(frozen=True)
class Counts:
    """How many of `items` each bag has."""

    items: str

    def drawn(self, count: int, arrays: Arrays, random: np.random.Generator) -> Array:
        return np.diff(Offsets(self.items, is_closed=True).drawn(count + 1, arrays, random))

    def fits(self, values: Array, arrays: Arrays) -> bool:
        return bool(values.sum() == len(arrays[self.items]))


@dataclass(frozen=True)
class Lengths:
    """How much of one axis of `padded` each row fills. One row fills all of it."""

    padded: str
    axis: int
    is_sorted: bool
    """The longest first, as `pack_padded_sequence` asks by default."""

    def drawn(self, count: int, arrays: Arrays, random: np.random.Generator) -> Array:
        longest = arrays[self.padded].shape[self.axis]
        values = random.integers(1, max(longest, 1), count, endpoint=True)
        if count > 1:
            values[0] = longest
        return np.sort(values)[::-1] if self.is_sorted else random.permutation(values)

    def fits(self, values: Array, arrays: Arrays) -> bool:
        is_in_order = not self.is_sorted or (values[1:] <= values[:-1]).all()
        return bool(is_in_order and (values <= arrays[self.padded].shape[self.axis]).all())


class Segments:
    """The bag that each item belongs to, in rising order."""

    def drawn(self, count: int, arrays: Arrays, random: np.random.Generator) -> Array:
        return np.cumsum((random.random(count) < 0.5) & (np.arange(count) > 0))

    def fits(self, values: Array, arrays: Arrays) -> bool:
        return bool((values[1:] >= values[:-1]).all())


def structures_among(
    fields: Mapping[str, Field], shapes: Shapes, example: Arrays, clues: Clues
) -> dict[str, Structure]:
    """Return the structure of each input that has one.

        embedding_bag(ids, offsets)
        pack_padded_sequence(x, lengths)

    The graph, the name or the example suggests a structure, and the example must fit it.
    """
    vectors = [
        name
        for name, field in fields.items()
        if "int" in str(field.dtype) and not field.is_list and shapes[name][1:] in ((), (1,))
        if shapes[name]
    ]
    found = {}
    for name in vectors:
        values = np.ravel(example[name]) if name in example else None
        for structure in _suggested(name, fields, shapes, values, clues):
            if values is None or structure.fits(values, example):
                found[name] = structure
                break
    return found


def _suggested(
    name: str, fields: Mapping[str, Field], shapes: Shapes, values: Array | None, clues: Clues
) -> Iterator[Structure]:
    uses = clues.inputs[name].uses
    others = [other for other in fields if other != name and shapes[other]]
    if Use.SEGMENTS in uses:
        yield Segments()
    is_a_pair = (fields[name].shape or [None])[0] in (1, 2)  # Such as the corner of a crop.
    if (Use.OFFSETS in uses or OFFSETS.search(name)) and not is_a_pair:
        closings = [True, False] if values is not None else [bool(CLOSED_OFFSETS.search(name))]
        flat = [
            n for n in others if not OFFSETS.search(n) and Use.OFFSETS not in clues.inputs[n].uses
        ]
        for items in _likeliest(name, flat, shapes):
            if Use.OFFSETS in uses or values is not None or Use.INDEX in clues.inputs[items].uses:
                yield from (Offsets(items, is_closed) for is_closed in closings)
    if Use.LENGTHS in uses or (LENGTHS.search(name) and Use.INDEX not in uses):
        if values is not None:
            yield from (Counts(items) for items in _likeliest(name, others, shapes))
        for padded in _likeliest(name, others, shapes):
            declared = fields[padded].shape or ()
            axes = [
                at for at in range(len(shapes[padded])) if at != (fields[padded].batch_axis or 0)
            ]
            axes.sort(key=lambda at: at < len(declared) and isinstance(declared[at], int))
            yield from (
                Lengths(padded, at, is_sorted) for at in axes for is_sorted in (True, False)
            )


def _likeliest(name: str, others: list[str], shapes: Shapes) -> list[str]:
    """Rank the inputs that this one may describe.

    `user_offsets` goes with `user_ids`, and else with the input that stands just before it.
    """
    order, words = list(shapes), set(re.split(r"[_.]", name))

    def distance(other: str) -> tuple[int, bool, int]:
        steps = order.index(name) - order.index(other)
        return -len(words & set(re.split(r"[_.]", other))), steps < 0, abs(steps)

    return sorted(others, key=distance)
