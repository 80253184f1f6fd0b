"""Run a module on resized samples, to find which axes are free and which are tied."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain, combinations, islice, product
from typing import Any

import numpy as np
import torch

from tensortune.graph.inputs import Array
from tensortune.optimize.pytorch.source import Source, as_array, named_outputs
from tensortune.optimize.types import Arrays

Axis = tuple[str, int]
"""An input's name, and a position in its shape."""
Tie = tuple[Axis, ...]
"""Axes that change together."""
Sizes = Mapping[Axis, int]
MAX_SUBSETS = 70
SEARCH_SECONDS = 15
"""For one search among subsets. What it leaves undecided stays fixed, or tied."""


def result_of(source: Source, arrays: Arrays) -> Any:
    """Run the module from a fixed seed, without gradients."""
    torch.manual_seed(0)
    with torch.no_grad():
        return source.call(source.tensors(arrays))


def resized(arrays: Arrays, sizes: Sizes) -> dict[str, Array]:
    """Repeat or drop entries, so that values stay valid and sorted ones sorted."""
    changed = dict(arrays)
    for (name, position), size in sizes.items():
        changed[name] = changed[name].take(_picks(arrays[name].shape[position], size), position)
    return changed


def _picks(old: int, new: int) -> Array:
    """Return the indices that resize an axis.

    The first are dropped, as a causal model would not notice the loss of the last.
    """
    return np.arange(old - new, old) if new < old else np.arange(new) * old // new


class Probe:
    """Runs a module on one sample at other sizes, and caches the outputs."""

    def __init__(self, source: Source, arrays: Arrays) -> None:
        self.source, self.arrays = source, arrays
        self._seen: dict[frozenset[tuple[Axis, int]], Arrays | None] = {}

    def size(self, axis: Axis) -> int:
        return int(self.arrays[axis[0]].shape[axis[1]])

    def outputs(self, sizes: Sizes) -> Arrays | None:
        """Return the outputs at these sizes. None if it fails, or their names or ranks change."""
        key = frozenset(item for item in sizes.items() if item[1] != self.size(item[0]))
        if key not in self._seen:
            try:
                found = named_outputs(result_of(self.source, resized(self.arrays, sizes)))
            except Exception:
                found = {}
            is_alike = found and (not key or _ranks(found) == _ranks(self.outputs({}) or {}))
            self._seen[key] = {n: as_array(t) for n, t in found.items()} if is_alike else None
        return self._seen[key]

    def at(self, tie: Iterable[Axis], size: int) -> Arrays | None:
        """Return the outputs with all of these axes at one size."""
        return self.outputs(dict.fromkeys(tie, size))


def _ranks(outputs: Mapping[str, Any]) -> dict[str, int]:
    return {name: value.ndim for name, value in outputs.items()}


def free_axes(probe: Probe, fixed: Collection[Axis]) -> dict[Tie, int]:
    """Return the ties, each with another size at which it runs."""
    groups = defaultdict(list)
    for name, array in probe.arrays.items():
        for position, size in enumerate(array.shape):
            groups[size].append((name, position))
    ties: dict[Tie, int] = {}
    for size, group in groups.items():
        left = tuple(group)
        while size and set(left).difference(fixed) and (found := _most_free(probe, left, size)):
            free, other = found
            # Axes of size 1 broadcast, so that each seems free on its own.
            ties |= dict.fromkeys([free] if size == 1 else _split(probe, free, other), other)
            left = () if size == 1 else tuple(axis for axis in left if axis not in free)
    return ties


def _most_free(probe: Probe, group: Tie, size: int) -> tuple[Tie, int] | None:
    """Return a subset of the axes that can change together, and another size at which it runs.

    The sizes that are tried keep the divisors that a model may need.
    """
    others = dict.fromkeys([size - (size & -size), 2 * size, size // 2] if size > 1 else [3])
    for subset in _limited(_subsets(group, size)):
        for other in others:
            if other > 1 and probe.at(subset, other):
                return subset, other
    return None


def _subsets(group: Tie, size: int) -> Iterable[Tie]:
    """Return subsets, the likeliest first: all, one axis of each input, those at one position."""
    names = dict.fromkeys(name for name, _ in group)
    choices = [[axis for axis in group if axis[0] == name] for name in names]
    likely = [
        group,
        tuple(axes[0] for axes in choices),
        *islice(product(*choices), MAX_SUBSETS // 4),
        *(
            tuple(a for a in group if a[1] == position)
            for position in sorted({a[1] for a in group})
        ),
    ]
    every = chain(likely, *(combinations(group, count) for count in range(len(group), 0, -1)))
    subsets = islice(every, 8 * MAX_SUBSETS)
    return dict.fromkeys(each for each in subsets if size > 1 or len(dict(each)) == len(each))


def _split(probe: Probe, free: Tie, size: int) -> list[Tie]:
    """Split axes that are of one size by coincidence into ties that change independently."""
    positions = sorted({position for _, position in free})
    columns = [tuple(axis for axis in free if axis[1] == position) for position in positions]
    parts = chain(columns, *(combinations(free, n) for n in range(1, len(free) // 2 + 1)))
    for part in _limited(parts):
        rest = tuple(axis for axis in free if axis not in part)
        if rest and probe.at(part, size) and probe.at(rest, size):
            return [*_split(probe, part, size), *_split(probe, rest, size)]
    return [free]


def _limited(subsets: Iterable[Tie]) -> Iterator[Tie]:
    end = time.process_time() + SEARCH_SECONDS
    for subset in islice(subsets, MAX_SUBSETS):
        yield subset
        if time.process_time() > end:
            return


def counts_items(probe: Probe, tie: Tie, size: int) -> bool:
    """Tell whether each entry along the axes has outputs of its own, which no other affects."""
    usual, other = probe.outputs({}) or {}, probe.at(tie, size) or {}
    picks = _picks(probe.size(tie[0]), size)

    def follows(old: Array, new: Array) -> bool:
        changed = np.flatnonzero(np.not_equal(old.shape, new.shape))
        if len(changed) != 1 or not old.size:
            return False
        axis = int(changed[0])
        if (old.shape[axis], new.shape[axis]) != (probe.size(tie[0]), size):
            return False
        scale = float(np.abs(np.nan_to_num(old + 0.0, posinf=0, neginf=0)).max())
        return bool(np.allclose(old.take(picks, axis), new, 0, 1e-4 * scale, equal_nan=True))

    verdicts = [follows(usual[n], new) for n, new in other.items() if new.shape != usual[n].shape]
    return bool(verdicts) and all(verdicts)
