"""Seeded changes of an input that may take a branch the other way."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product

import numpy as np

from tensortune.graph.inputs import Array
from tensortune.optimize.types import Arrays

Axis = list[tuple[str, int]]
"""The axes of inputs that must have one size."""
MAX_VALUES, LONGEST, DRAWS = 2**22, 2**13, 24
SIZES = (1, 2, 3, 4, 5, 8, 16, 17, 64)
FACTORS = (-1, 0, 10, -10, 0.1, 100, -100, 0.001, 1e4, -1e4)
OFFSETS = (1, -1, 5, -5, 100, -100)


def free_axes(examples: Sequence[Arrays]) -> list[Axis]:
    """Return the groups of axes whose sizes vary together in the examples."""
    axes = defaultdict[tuple[int, ...], Axis](list)
    for name, array in examples[0].items():
        for axis in range(array.ndim):
            axes[tuple(each[name].shape[axis] for each in examples)].append((name, axis))
    return [axis for sizes, axis in axes.items() if len(set(sizes)) > 1]


def resized(start: Arrays, axes: Sequence[Axis], limits: Sequence[float]) -> Iterator[Arrays]:
    """Yield the input at sizes near the limits or their multiples, as a part may be compared."""
    near = [int(n * scale) + step for scale in (1, 2, 8) for n in limits for step in (1, 0, -1)]
    for size, axis in product(dict.fromkeys([*near[: 3 * len(limits)], *SIZES, *near]), axes):
        if 0 < size <= LONGEST:
            arrays = with_size(start, axis, size)
            if sum(array.size for array in arrays.values()) <= MAX_VALUES:
                yield arrays


def with_size(start: Arrays, axes: Axis, size: int) -> Arrays:
    """Cut or repeat the input to one size along these axes."""
    arrays = dict(start)
    for name, axis in axes:
        arrays[name] = arrays[name].take(np.arange(size), axis, mode="wrap")
    return arrays


def revalued(
    start: Arrays, examples: Sequence[Arrays], limits: Sequence[float]
) -> Iterator[Arrays]:
    """Yield the input with other values. Integers may be ids, so keep to the examples' range."""
    random = np.random.default_rng(0)
    floats = [name for name, array in start.items() if array.dtype.kind == "f"]
    alone = [[name] for name in floats]
    groups = [floats, *alone] if len(floats) > 1 else alone
    for change, names in product(_changes(limits, random), groups):
        yield {**start, **{n: np.asarray(change(start[n]), start[n].dtype) for n in names}}
    for name in (name for name, array in start.items() if array.dtype.kind in "iub"):
        known, array = np.concatenate([each[name].ravel() for each in examples]), start[name]
        low, high = int(known.min(initial=1)), int(known.max(initial=1))
        near = [
            int(n) + step for n in limits for step in (0, 1, -1) if low <= int(n) + step <= high
        ]
        for value in dict.fromkeys([high, low, *near, *random.integers(low, high + 1, 8)]):
            yield {**start, name: _with_last(value, array).astype(array.dtype)}
            yield {**start, name: np.full_like(array, value)}


def _changes(
    limits: Sequence[float], random: np.random.Generator
) -> Iterator[Callable[[Array], Array]]:
    def linear(factor: float, offset: float) -> Callable[[Array], Array]:
        return lambda array: array * factor + offset

    yield from (linear(factor, 0) for factor in FACTORS)
    yield from (linear(1, offset) for offset in OFFSETS)
    yield from (partial(_with_last, value) for value in (math.nan, math.inf))
    yield from (np.abs, lambda array: -np.abs(array))
    near = [n * factor for n in limits for factor in (1, 2, -2) if math.isfinite(n)]
    yield from (linear(0, value) for value in dict.fromkeys([1, -1, *near]))
    yield from (partial(_shifted, random, 3 ** (draw % 4)) for draw in range(DRAWS))


def _with_last(value: float, array: Array) -> Array:
    return np.where(np.arange(array.size).reshape(array.shape) == array.size - 1, value, array)


def _shifted(random: np.random.Generator, scale: float, array: Array) -> Array:
    """Add noise that is the same for all items and steps, so that a mean does not cancel it out."""
    return np.asarray(array + scale * random.normal(size=array.shape[-1:]))
