"""Tell a wrong result from one that rounding decides.

Among thousands of made-up rows, a few lie so near a threshold or a tie that any runtime may fall
on the other side. The original then does too, if its inputs are moved by as little as rounding.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from tensortune.graph.inputs import Array
from tensortune.optimize.inputs.clues.types import Clues, Region, along_features
from tensortune.optimize.types import Arrays

DIRECTIONS = 4
STEPS = 8
"""Of an input's type."""
SHARE = 3e-5
"""Of its spread, for the rounding within the model."""


def nudge(arrays: Arrays, clues: Clues) -> Iterator[Arrays]:
    """Yield copies of a sample whose floats are moved by as little as rounding.

    Whole numbers stay as they are, and equal rows equal.
    """
    random = np.random.default_rng(0)
    floats = [n for n, a in arrays.items() if a.dtype.kind == "f" and not np.ma.isMaskedArray(a)]
    sizes = {name: _sizes(arrays[name], clues.inputs[name].regions) for name in floats}
    for _ in range(DIRECTIONS if floats else 0):
        moves = {n: sizes[n] * random.uniform(-1, 1, arrays[n].shape[1:]) for n in floats}
        for sign in (1, -1):
            moved = {n: np.asarray(arrays[n] + sign * moves[n], arrays[n].dtype) for n in floats}
            yield {**arrays, **moved}


def _sizes(array: Array, regions: Sequence[Region]) -> Array:
    values = np.nan_to_num(array, posinf=0, neginf=0).astype(float)
    spreads = np.abs(values)
    if len(regions) == 1 and (own := along_features(regions[0].spread, array.shape)) is not None:
        spreads = own
    elif array.ndim and len(array) > 1:
        spreads = np.minimum(spreads, values.std(axis=0))
    sizes = STEPS * float(np.finfo(array.dtype).eps) * np.abs(values) + SHARE * spreads
    return np.where(values == np.round(values), 0, sizes)


def nearest(expected: Array, found: Array, nearby: Sequence[Array]) -> Array:
    """Return `found`, less what the original's outputs for nudged inputs account for."""
    if expected.shape != found.shape:
        shapes = np.array([each.shape for each in (expected, *nearby) if each.ndim == found.ndim])
        is_within = expected.ndim == found.ndim and (shapes.min(0) <= found.shape).all()
        return expected if is_within and (found.shape <= shapes.max(0)).all() else found
    alike = [expected, *(other for other in nearby if other.shape == expected.shape)]
    if expected.dtype.kind == found.dtype.kind == "f":
        within = np.clip(found, np.minimum.reduce(alike), np.maximum.reduce(alike))
        with np.errstate(invalid="ignore"):
            moved = np.asarray(expected + (found - within), found.dtype)
        return np.where(np.isfinite(moved), moved, found)
    if not {expected.dtype.kind, found.dtype.kind} <= set("biu"):
        return found
    return np.where(np.logical_or.reduce([other == found for other in alike]), expected, found)
