"""Where each step's slots lie in a stack. Free widths are added up when the model runs."""

import functools
import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tensortune.optimize.targets.tensorflow.feature_columns.column_ir import Dense, sources
from tensortune.optimize.targets.tensorflow.feature_columns.emit.steps import (
    Source,
    Step,
    root_of,
    sources_of,
    width_of,
)
from tensortune.optimize.targets.tensorflow.feature_columns.emit.values import Value, concat


class Runs(NamedTuple):
    """Stretches of a vector, one after another."""

    starts: Value
    total: Value
    """A vector of one element."""
    owners: Value
    """For each element, its stretch."""


def runs(lengths: Value) -> Runs:
    """Lay out stretches of these lengths."""
    ends = lengths.apply("CumSum", 0)
    total = lengths.sum(0).reshape([1])
    marks = ends.constant(1).apply("Expand", ends.shape()).add_up(ends, total + 1)
    return Runs(ends - lengths, total, marks.apply("CumSum", 0).slice([0], total))


class Widths:
    """Gives positions in a stack: as constants if the widths are fixed, and else as tensors."""

    def __init__(self, steps: Sequence[Step], tensors: Mapping[str, Value]) -> None:
        free = sources_of(step for step in steps if not width_of(step))
        self._numbers = {source: number for number, source in enumerate(free)}
        self._tensors = tensors
        self._runs = functools.cache(lambda roots: runs(self.of(roots)))

    @functools.cached_property
    def _sizes(self) -> Value:
        """The rows and the width of each source in turn, and then a 1."""
        shapes = [
            self._tensors[each.tensor].shape()
            if isinstance(each, Dense)
            else self._tensors[each.shape]
            for each in self._numbers
        ]
        return concat([*shapes, shapes[0].constant([1])])

    def rows(self, source: Source) -> Value:
        return self._sizes.gather([2 * self._numbers[source]])

    def of(self, steps: Sequence[Step]) -> Value:
        """Return a vector with each step's width."""
        factors = [
            [2 * self._numbers[source] + 1 for source in sources(root_of(step))] for step in steps
        ]
        places = itertools.zip_longest(*factors, fillvalue=2 * len(self._numbers))
        return functools.reduce(Value.__mul__, map(self._sizes.gather, places))

    def runs(self, steps: Sequence[Step]) -> Runs:
        return self._runs(tuple(map(root_of, steps)))

    def per_slot(self, steps: Sequence[Step], numbers: Sequence[int]) -> object:
        """Return what gives each slot of a stack its step's number, by broadcasting."""
        if len(set(numbers)) == 1:
            return numbers[0]
        if width_of(steps[0]):
            return [[n] for s, n in zip(steps, numbers, strict=True) for _ in range(width_of(s))]
        owners = self.runs(steps).owners
        return owners.constant([[number] for number in numbers]).gather(owners)

    def starts(self, stacked: Sequence[Step], steps: Sequence[Step]) -> Any:
        """Return where the steps start in a stack of others."""
        numbers = {step: number for number, step in enumerate(stacked)}
        places = [numbers[step] for step in steps]
        if width_of(steps[0]):
            return np.cumsum([0, *map(width_of, stacked)])[places]
        return self.runs(stacked).starts.gather(places)

    def slots(self, stacked: Sequence[Step], steps: Sequence[Step]) -> Any:
        """Return where each of the steps' slots lies in a stack of others."""
        starts = self.starts(stacked, steps)
        if width_of(steps[0]):
            pairs = zip(starts, steps, strict=True)
            return [start + slot for start, step in pairs for slot in range(width_of(step))]
        own = self.runs(steps)
        return (starts - own.starts).gather(own.owners) + own.total.count_up()
