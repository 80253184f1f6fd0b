"""Compute the ids of all columns, each kind of step once for as many slots as fit in one tensor.

Such a *stack* is [slots, rows], so that slots are picked, and given their own constants, cheaply.
"""

import functools
import itertools
import operator
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from tensortune.optimize.targets.tensorflow.columns.batches import Batches
from tensortune.optimize.targets.tensorflow.columns.forms import (
    Bounded,
    Bucketized,
    Crossed,
    Dense,
    Hashed,
    Sparse,
    Vocabulary,
)
from tensortune.optimize.targets.tensorflow.columns.hashing import fingerprint_cat
from tensortune.optimize.targets.tensorflow.columns.steps import (
    Checked,
    Complete,
    Fingerprint,
    Present,
    Source,
    Step,
    grouped,
    presence,
    width_of,
    with_needs,
)
from tensortune.optimize.targets.tensorflow.columns.values import Value, concat


class Stacks:
    def __init__(self, steps: Iterable[Step], tensors: Mapping[str, Value], batches: Batches):
        self._tensors, self._batches = tensors, batches
        self._places: dict[Step, tuple[Value, int]] = {}
        self._joined = functools.cache(concat)
        self._heights: dict[Value, int] = {}
        self._steps = list(dict.fromkeys(with_needs(steps)))
        self._compute(Dense | Sparse, self._read, lambda s: s.dtype)
        self._compute(Present, self._presence, _marker)
        self._fingerprint(self._groups(Fingerprint))
        self._compute(Hashed, self._hashed)
        self._compute(Bounded, self._bounded)
        self._compute(Vocabulary, self._ids, lambda s: (_depth(s.keys), bool(s.extra_buckets)))
        self._compute(Bucketized, self._buckets, lambda s: _depth((0, *s.boundaries)))
        self._compute(Crossed, self._crossed, self._cross_key)
        self._compute(Complete, self._complete, lambda s: self._cross_key(s.of))
        self._compute(Checked, self._checked)

    def rows(self, source: Source, values: Value | None = None) -> Value:
        """[rows, slots]. `values` stand in for those of a sparse source."""
        if isinstance(source, Dense):
            rows = self._tensors[source.tensor]
        else:
            places = self._tensors[source.indices], self._tensors[source.shape]
            rows = (values or self._tensors[source.values]).apply("Scatter", *places)
        return rows.slice([0], [1]) if self._batches.repeats(source) else rows

    def take(self, steps: Sequence[Step], slots: Sequence[Any] = ()) -> Value:
        """[slots, rows], for steps that fit in one stack: all slots of each, or the given ones."""
        if not width_of(steps[0]):
            return self._places[steps[0]][0]
        stack, starts = self._locate(steps)
        slots = slots or [np.arange(width_of(step)) for step in steps]
        picked = np.concatenate([start + each for start, each in zip(starts, slots, strict=True)])
        is_whole = np.array_equal(picked, np.arange(self._heights[stack]))
        return stack if is_whole else stack.gather(picked)

    def grid(self, steps: Sequence[Step]) -> Value:
        """[slots, rows, steps] for steps of one width, without the last axis for a single one."""
        if len(steps) == 1:
            return self.take(steps)
        stack, starts = self._locate(steps)
        return stack.gather(np.add.outer(np.arange(width_of(steps[0])), starts)).transpose(0, 2, 1)

    def _locate(self, steps: Sequence[Step]) -> tuple[Value, list[int]]:
        places = [self._places[step] for step in steps]
        stacks = tuple(dict.fromkeys(stack for stack, _ in places))
        *starts, height = itertools.accumulate(map(self._heights.__getitem__, stacks), initial=0)
        self._heights[joined := self._joined(stacks)] = height
        offsets = dict(zip(stacks, starts, strict=True))
        return joined, [offsets[stack] + start for stack, start in places]

    def _groups(self, kind: Any, key: Callable[[Any], Hashable] = type) -> list[list[Any]]:
        steps = [step for step in self._steps if isinstance(step, kind)]
        return grouped(steps, lambda step: (self._batches.stack(step), key(step)))

    def _compute(
        self, kind: Any, build: Callable[[list[Any]], Value], key: Callable[[Any], Hashable] = type
    ) -> None:
        for steps in self._groups(kind, key):
            self._store(steps, build(steps))

    def _store(self, steps: Sequence[Step], stack: Value) -> None:
        *starts, self._heights[stack] = itertools.accumulate(map(width_of, steps), initial=0)
        self._places |= {step: (stack, start) for step, start in zip(steps, starts, strict=True)}

    def _read(self, sources: list[Source]) -> Value:
        stack = concat([self.rows(source) for source in sources], 1).transpose()
        return stack.cast("int64") if stack.dtype == "int32" else stack

    def _presence(self, steps: list[Present]) -> Value:
        sources = [step.of for step in steps]
        if isinstance(first := sources[0], Sparse):
            values = self._tensors[first.values]
            ones = values.constant(1, "float32").apply("Expand", values.shape())
            return self.rows(first, ones).transpose() > 0
        values = self.take(sources)
        if first.missing is None:
            return values.constant(True, "bool").apply("Expand", values.shape())
        return ~values.equals(first.missing)

    def _fingerprint(self, groups: list[list[Fingerprint]]) -> None:
        """Hashing takes many operators, so all stacks go through it as one vector."""
        if not groups:
            return
        # Zeros stand in for missing ids, so that they do not keep the hash from its short path.
        stacks = [
            self.take([step.of for step in steps])
            * self.take([presence(step.of) for step in steps]).cast("int64")
            for steps in groups
        ]
        vectors = [stack.reshape([-1]) for stack in stacks]
        hashes = concat(vectors).apply("Fingerprint")
        start = hashes.constant([0], "int64")
        for steps, stack, vector in zip(groups, stacks, vectors, strict=True):
            end = start + vector.shape()
            self._store(steps, hashes.slice(start, end).reshape(stack.shape()))
            start = end

    def _modulo(self, steps: Sequence[Hashed | Vocabulary], buckets: list[int]) -> Value:
        hashes = self.take([Fingerprint(step.of) for step in steps])
        return hashes % per_slot(steps, buckets)

    def _hashed(self, steps: list[Hashed]) -> Value:
        return self._modulo(steps, [step.buckets for step in steps])

    def _bounded(self, steps: list[Bounded]) -> Value:
        ids = self.take([step.of for step in steps])
        is_within = (ids > -1) & (ids < per_slot(steps, [step.buckets for step in steps]))
        return ids.where(is_within, per_slot(steps, [step.default for step in steps]))

    def _ids(self, steps: list[Vocabulary]) -> Value:
        values = self.take([step.of for step in steps])
        keys, places = _search(steps, [step.keys for step in steps], values)
        ids = values.constant(_padded([step.ids for step in steps])).gather(places)
        otherwise: Any = per_slot(steps, [step.default for step in steps])
        if steps[0].extra_buckets:
            hashed = self._modulo(steps, [step.extra_buckets for step in steps])
            otherwise = hashed + per_slot(steps, [len(step.keys) for step in steps])
        return ids.where(keys.gather(places).equals(values), otherwise)

    def _buckets(self, steps: list[Bucketized]) -> Value:
        lowest = [(-np.inf, *step.boundaries) for step in steps]
        _, places = _search(steps, lowest, self.take([step.of for step in steps]))
        buckets = places.constant(_padded([range(len(each)) for each in lowest])).gather(places)
        offsets = [
            [slot * len(bounds) * step.has_offsets]
            for step, bounds in zip(steps, lowest, strict=True)
            for slot in range(width_of(step))
        ]
        return buckets + offsets if np.any(offsets) else buckets

    def _cross_key(self, cross: Crossed) -> Hashable:
        return tuple(map(self._batches.of, cross.parts))

    def _combinations(
        self, crosses: list[Crossed], step_of: Callable[[Any], Step] = lambda part: part
    ) -> list[Value]:
        """For the crosses' first parts, their second parts and so on, each combination's slot."""
        parts = [list(map(step_of, cross.parts)) for cross in crosses]
        if width_of(crosses[0]):
            slots = [np.indices(list(map(width_of, each))).reshape(len(each), -1) for each in parts]
            return list(map(self.take, zip(*parts, strict=True), zip(*slots, strict=True)))
        stacks = [self.take([part]) for part in parts[0]]
        widths = [stack.shape().gather(0) for stack in stacks]
        count = functools.reduce(operator.mul, widths)
        numbers, combined = count.constant(0).apply("Range", count, 1), []
        for stack, width in zip(stacks, widths, strict=True):
            divisor = width + width.equals(0).cast("int64")
            combined.append(stack.gather(numbers % divisor))
            numbers //= divisor
        return combined

    def _crossed(self, steps: list[Crossed]) -> Value:
        parts = self._combinations(steps)
        keys = parts[0].constant(per_slot(steps, [step.key for step in steps]))
        hashes = functools.reduce(fingerprint_cat, parts, keys)
        return hashes % per_slot(steps, [step.buckets for step in steps])

    def _complete(self, steps: list[Complete]) -> Value:
        return functools.reduce(operator.and_, self._combinations([s.of for s in steps], presence))

    def _checked(self, steps: list[Checked]) -> Value:
        ids = self.take([step.of for step in steps])
        counts = self.take([presence(step.of) for step in steps]) & (ids > -1)
        is_below = ids < per_slot(steps, [step.count for step in steps])
        beyond = per_slot(steps, [step.beyond for step in steps])
        return ids.where(is_below, beyond).where(counts, -1)


def per_slot(steps: Sequence[Step], numbers: Sequence[int]) -> int | list[list[int]]:
    """Return what gives each slot of a stack its step's number, by broadcasting."""
    if len(set(numbers)) == 1:
        return numbers[0]
    return [[n] for step, n in zip(steps, numbers, strict=True) for _ in range(width_of(step))]


def _marker(step: Present) -> Hashable:
    return step.of.dtype, isinstance(step.of, Dense) and step.of.missing


def _depth(keys: Sequence[float]) -> int:
    return (len(keys) - 1).bit_length()


def _padded(lists: Sequence[Sequence[Any]]) -> list[Any]:
    """Join lists of one depth, each filled up to a power of two with its last entry."""
    size = 2 ** _depth(lists[0])
    return [entry for each in lists for entry in (*each, *[each[-1]] * (size - len(each)))]


def _search(
    steps: Sequence[Step], lists: Sequence[Sequence[float]], values: Value
) -> tuple[Value, Value]:
    """Return the padded lists, and in each the last entry that is not above the value, if any."""
    keys, depth = values.constant(_padded(lists)), _depth(lists[0])
    starts = per_slot(steps, [number << depth for number in range(len(steps))])
    places = values.constant(starts, "int64")
    for stride in (2**n for n in reversed(range(depth))):
        further = places + stride
        places = further - (values < keys.gather(further)).cast("int64") * stride
    return keys, places
