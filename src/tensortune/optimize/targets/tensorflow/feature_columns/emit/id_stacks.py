"""Compute the ids of all columns, each kind of step once for as many slots as fit in one tensor.

Such a *stack* is [slots, rows], so that slots are picked, and given their own constants, cheaply.
"""

import functools
import operator
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from tensortune.optimize.targets.tensorflow.feature_columns.column_ir import (
    Bounded,
    Bucketized,
    Crossed,
    Dense,
    Hashed,
    Sparse,
    Vocabulary,
)
from tensortune.optimize.targets.tensorflow.feature_columns.emit.batches import Batches
from tensortune.optimize.targets.tensorflow.feature_columns.emit.hashes import fingerprint_cat
from tensortune.optimize.targets.tensorflow.feature_columns.emit.steps import (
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
from tensortune.optimize.targets.tensorflow.feature_columns.emit.values import Value, concat
from tensortune.optimize.targets.tensorflow.feature_columns.emit.widths import Widths, runs


class Stacks:
    """Emits all steps when it is made, and then hands out their slots."""

    def __init__(self, steps: Iterable[Step], tensors: Mapping[str, Value], batches: Batches):
        self._tensors, self._batches = tensors, batches
        self._steps = list(dict.fromkeys(with_needs(steps)))
        self.widths = Widths(self._steps, tensors)
        self._stacks: dict[Step, Value] = {}
        self._members: dict[Value, Sequence[Step]] = {}
        self._joined, self._places = functools.cache(concat), functools.cache(self._find_places)
        self._compute(Dense | Sparse, self._read, self._source_key)
        self._compute(Present, self._presence, lambda s: self._source_key(s.of))
        self._fingerprint(self._groups(Fingerprint))
        self._compute(Hashed, self._hashed)
        self._compute(Bounded, self._bounded)
        self._compute(Vocabulary, self._ids, lambda s: (_depth(s.keys), bool(s.extra_buckets)))
        self._compute(Bucketized, self._buckets, lambda s: _depth((0, *s.boundaries)))
        self._compute(Crossed, self._crossed, self._cross_key)
        self._compute(Complete, self._complete, lambda s: self._cross_key(s.of))
        self._compute(Checked, self._checked)

    def rows(self, source: Dense) -> Value:
        """Return a dense source as [rows, slots]."""
        return self._first_row(source, self._tensors[source.tensor])

    def take(self, steps: Sequence[Step]) -> Value:
        """Return [slots, rows], for steps that fit in one stack."""
        stack, stacked = self._locate(steps)
        return stack if stacked == list(steps) else stack.gather(self.widths.slots(stacked, steps))

    def grid(self, steps: Sequence[Step]) -> Value:
        """Return [slots, rows, steps] for steps of one width. A single one has no last axis."""
        if len(steps) == 1:
            return self.take(steps)
        stack, stacked = self._locate(steps)
        slots = np.add.outer(np.arange(width_of(steps[0])), self.widths.starts(stacked, steps))
        return stack.gather(slots).transpose(0, 2, 1)

    def _locate(self, steps: Sequence[Step]) -> tuple[Value, list[Step]]:
        """Return a stack that has these steps, and all that it has."""
        stacks = tuple(dict.fromkeys(self._stacks[step] for step in steps))
        return self._joined(stacks), [step for stack in stacks for step in self._members[stack]]

    def _groups(self, kind: Any, key: Callable[[Any], Hashable] = type) -> list[list[Any]]:
        steps = [step for step in self._steps if isinstance(step, kind)]
        return grouped(steps, lambda step: (self._batches.stack(step), key(step)))

    def _compute(
        self, kind: Any, build: Callable[[list[Any]], Value], key: Callable[[Any], Hashable] = type
    ) -> None:
        for steps in self._groups(kind, key):
            self._store(steps, build(steps))

    def _store(self, steps: Sequence[Step], stack: Value) -> None:
        self._members[stack] = steps
        self._stacks |= dict.fromkeys(steps, stack)

    def _source_key(self, source: Source) -> Hashable:
        if isinstance(source, Dense):
            return Dense, source.dtype, source.missing
        return Sparse, source.dtype, self._batches.repeats(source)

    def _first_row(self, source: Source, rows: Value) -> Value:
        return rows.slice([0], [1]) if self._batches.repeats(source) else rows

    def _read(self, sources: list[Any]) -> Value:
        if isinstance(sources[0], Dense):
            stack = concat(list(map(self.rows, sources)), 1).transpose()
        else:
            stack = self._scatter(sources, concat([self._tensors[each.values] for each in sources]))
        return stack.cast("int64") if stack.dtype == "int32" else stack

    def _find_places(self, sources: tuple[Sparse, ...]) -> Value:
        """Return where each value lies, row by row, if sparse tensors are put side by side."""
        slots = self.widths.runs(sources)
        owners = runs(concat([self._tensors[each.values].shape() for each in sources])).owners
        indices = concat([self._tensors[each.indices] for each in sources]).transpose()
        return indices.gather(0) * slots.total + indices.gather(1) + slots.starts.gather(owners)

    def _scatter(self, sources: list[Sparse], values: Value) -> Value:
        height, width = self.widths.rows(sources[0]), self.widths.runs(sources).total
        rows = values.add_up(self._places(tuple(sources)), height * width)
        return self._first_row(sources[0], rows.reshape(concat([height, width]))).transpose()

    def _presence(self, steps: list[Present]) -> Value:
        sources: list[Any] = [step.of for step in steps]
        if isinstance(first := sources[0], Sparse):
            count = self._places(tuple(sources)).shape()
            return self._scatter(sources, count.constant(1, "float32").apply("Expand", count)) > 0
        values = self.take(sources)
        if first.missing is None:
            return values.constant(True, "bool").apply("Expand", values.shape())
        return ~values.equals(first.missing)

    def _fingerprint(self, groups: list[list[Fingerprint]]) -> None:
        """Hash all stacks as one vector, since hashing takes many operators."""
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
        return hashes % self.widths.per_slot(steps, buckets)

    def _hashed(self, steps: list[Hashed]) -> Value:
        return self._modulo(steps, [step.buckets for step in steps])

    def _bounded(self, steps: list[Bounded]) -> Value:
        ids = self.take([step.of for step in steps])
        is_within = (ids > -1) & (ids < self.widths.per_slot(steps, [s.buckets for s in steps]))
        return ids.where(is_within, self.widths.per_slot(steps, [step.default for step in steps]))

    def _ids(self, steps: list[Vocabulary]) -> Value:
        values = self.take([step.of for step in steps])
        keys, places = self._search(steps, [step.keys for step in steps], values)
        ids = values.constant(_padded([step.ids for step in steps])).gather(places)
        otherwise: Any = self.widths.per_slot(steps, [step.default for step in steps])
        if steps[0].extra_buckets:
            hashed = self._modulo(steps, [step.extra_buckets for step in steps])
            otherwise = hashed + self.widths.per_slot(steps, [len(step.keys) for step in steps])
        return ids.where(keys.gather(places).equals(values), otherwise)

    def _buckets(self, steps: list[Bucketized]) -> Value:
        lowest = [(-np.inf, *step.boundaries) for step in steps]
        _, places = self._search(steps, lowest, self.take([step.of for step in steps]))
        buckets = places.constant(_padded([range(len(each)) for each in lowest])).gather(places)
        offsets = [
            [slot * len(bounds) if step.has_offsets else 0]
            for step, bounds in zip(steps, lowest, strict=True)
            for slot in range(width_of(step))
        ]
        return buckets + offsets if np.any(offsets) else buckets

    def _search(
        self, steps: Sequence[Step], lists: Sequence[Sequence[float]], values: Value
    ) -> tuple[Value, Value]:
        """Bisect: return the padded lists, and in each the last entry not above the value."""
        keys, depth = values.constant(_padded(lists)), _depth(lists[0])
        starts = self.widths.per_slot(steps, [number << depth for number in range(len(steps))])
        places = values.constant(starts, "int64")
        for stride in (2**n for n in reversed(range(depth))):
            further = places + stride
            places = further - (values < keys.gather(further)).cast("int64") * stride
        return keys, places

    def _cross_key(self, cross: Crossed) -> Hashable:
        return tuple(map(self._batches.of, cross.parts)) if width_of(cross) else cross

    def _combinations(
        self, crosses: list[Crossed], step_of: Callable[[Any], Step] = lambda part: part
    ) -> list[Value]:
        """For the crosses' first parts, their second parts and so on, each combination's slot."""
        parts = [list(map(step_of, cross.parts)) for cross in crosses]
        if width_of(crosses[0]):
            slots = [np.indices(list(map(width_of, each))).reshape(len(each), -1) for each in parts]
            return list(map(self._pick, zip(*parts, strict=True), zip(*slots, strict=True)))
        stacks = [self.take([part]) for part in parts[0]]
        widths = [stack.shape().gather(0) for stack in stacks]
        numbers, combined = functools.reduce(operator.mul, widths).count_up(), []
        for stack, width in zip(stacks, widths, strict=True):
            divisor = width + width.equals(0).cast("int64")
            combined.append(stack.gather(numbers % divisor))
            numbers //= divisor
        return combined

    def _pick(self, steps: Sequence[Step], slots: Sequence[Any]) -> Value:
        stack, stacked = self._locate(steps)
        starts = self.widths.starts(stacked, steps)
        return stack.gather(np.concatenate(list(map(np.add, starts, slots))))

    def _crossed(self, steps: list[Crossed]) -> Value:
        parts = self._combinations(steps)
        keys = parts[0].constant(self.widths.per_slot(steps, [step.key for step in steps]))
        hashes = functools.reduce(fingerprint_cat, parts, keys)
        return hashes % self.widths.per_slot(steps, [step.buckets for step in steps])

    def _complete(self, steps: list[Complete]) -> Value:
        return functools.reduce(operator.and_, self._combinations([s.of for s in steps], presence))

    def _checked(self, steps: list[Checked]) -> Value:
        ids = self.take([step.of for step in steps])
        counts = self.take([presence(step.of) for step in steps]) & (ids > -1)
        is_below = ids < self.widths.per_slot(steps, [step.count for step in steps])
        beyond = self.widths.per_slot(steps, [step.beyond for step in steps])
        return ids.where(is_below, beyond).where(counts, -1)


def _depth(keys: Sequence[float]) -> int:
    return (len(keys) - 1).bit_length()


def _padded(lists: Sequence[Sequence[Any]]) -> list[Any]:
    """Join lists of one depth, each filled up to a power of two with its last entry."""
    size = 2 ** _depth(lists[0])
    return [entry for each in lists for entry in (*each, *[each[-1]] * (size - len(each)))]
