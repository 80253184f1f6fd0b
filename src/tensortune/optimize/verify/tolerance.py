"""How far a float output may differ: each sample, row, column and channel on its own scale.

A scale is the largest magnitude in a slice. Rounding does not shrink with a value that is near
zero by chance, so a slice has a scale of its own only if it holds enough values that differ.
Any other slice takes its scale from similar samples, or from the slices beside it.
"""

from collections.abc import Sequence
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from tensortune.graph.inputs import Array
from tensortune.optimize.types import ENOUGH_VALUES

RELATIVE_TOLERANCE = 1e-4
"""Of a sample's largest value. Reordered float32 sums stay below a tenth of that."""
SLICE_TOLERANCE = 1e-3
"""Of a slice's. It is wider, as the rounding of large terms reaches small results too."""
ROUNDINGS, SLICE_ROUNDINGS = 8, 32
"""For narrower floats, so many of their own steps."""
ROUNDING = ROUNDINGS * float(np.finfo(np.float32).eps)
GAP = 1000
"""Values so many times beyond the rest and 1, as masked logits are, set no scale for the rest."""


class Excess(NamedTuple):
    """The difference that lies furthest beyond its tolerance."""

    error: float
    allowed: float
    position: tuple[int, ...]


class Slices(NamedTuple):
    """For each index along one axis, the magnitudes of the values that are not zero."""

    largest: Array
    smallest: Array
    counts: Array

    @property
    def have_scale(self) -> Array:
        return np.asarray((self.counts >= ENOUGH_VALUES) & (self.smallest <= self.largest / 2))


class Magnitudes:
    """The sizes of one output's values on one sample, overall and slice by slice."""

    def __init__(self, output: Array) -> None:
        sizes = _sizes(output)
        self.shape = sizes.shape
        self.tiers = _tiers(sizes)
        """The largest magnitude below each gap, and the largest of all."""
        self.largest = self.tiers[0]
        if len(self.tiers) > 1:
            sizes[sizes > self.largest] = 0
        is_set = sizes > 0
        positive = np.where(is_set, sizes, np.inf)
        self.slices = [
            Slices(
                sizes.max(others, initial=0).astype(float),
                positive.min(others, initial=np.inf).astype(float),
                np.count_nonzero(is_set, others) if others else is_set.astype(int),
            )
            for others in _other_axes(sizes.ndim)
        ]


class Tolerance:
    """How far one output may differ on one sample."""

    def __init__(self, own: Magnitudes, family: "Family", is_squashed: bool) -> None:
        """Runtimes compute a sigmoid and its kin to a few steps of 1, however small the result.

        `is_squashed` says that the output may be such a result.
        """
        self._own, self._family = own, family
        self._least = ROUNDING if is_squashed else 0.0

    def excess(self, expected: Array, errors: Array, narrowest: np.dtype) -> Excess | None:
        """Return the error that lies furthest beyond its tolerance, if any does.

        `errors` are finite, and have the shape of `expected`.
        """
        errors, limits = np.atleast_1d(errors), np.finfo(narrowest)
        relative = max(RELATIVE_TOLERANCE, ROUNDINGS * float(limits.eps))
        of_slice = max(SLICE_TOLERANCE, SLICE_ROUNDINGS * float(limits.eps))
        most = relative * max(self._own.largest, self._family.usual)
        least = max(self._least, ROUNDINGS * float(limits.smallest_subnormal))
        along = [
            np.minimum(np.maximum(of_slice * scales, np.maximum(floors, least)), most)
            for scales, floors in self._scales
        ]
        worst = (errors.max(others, initial=0) for others in _other_axes(errors.ndim))
        if all((found <= allowed).all() for found, allowed in zip(worst, along, strict=True)):
            return None
        allowed = reduce(np.minimum, np.ix_(*along))
        if len(tiers := np.array(self._own.tiers)) > 1:
            sizes = _sizes(expected)
            beyond = np.minimum(relative * tiers[np.searchsorted(tiers, sizes)], of_slice * sizes)
            allowed = np.where(sizes > self._own.largest, beyond, allowed)
        return worst_excess(errors, allowed)

    @cached_property
    def _scales(self) -> list[tuple[Array, Array]]:
        """For each axis, the scale of each slice, and the rounding that it may hold in any case."""
        found = []
        for axis, own in enumerate(self._own.slices):
            peers, pooled = self._family.along(axis, self._own)
            if len(own.largest) >= ENOUGH_VALUES and own.largest.any():
                borrowed = _quantile(own.largest, 1 / 4)
            else:
                borrowed = max(_quantile(own.largest, 1 / 4), peers)
            usual, others = np.full_like(own.largest, borrowed), np.asarray(borrowed)
            if pooled:
                others = np.where(pooled.have_scale, pooled.largest, max(borrowed, peers))
                usual = np.minimum(pooled.largest, self._family.usual)
            # Among hundreds of slices, the smallest are small by chance.
            by_chance = 10 * _quantile(own.largest, 1 / 16) if len(own.largest) > 16 else 0
            floors = ROUNDING * np.maximum(np.maximum(usual, by_chance), 0 if pooled else peers)
            found.append(
                (np.where(own.have_scale, own.largest, np.fmax(own.largest, others)), floors)
            )
        return found


class Family:
    """One output's magnitudes on samples whose inputs are alike."""

    def __init__(self, members: Sequence[Magnitudes]) -> None:
        self._members = members
        self.usual = _quantile(np.array([each.largest for each in members]), 1 / 2)
        self._along: dict[tuple[int, int], tuple[float, Slices | None]] = {}

    def along(self, axis: int, like: Magnitudes) -> tuple[float, Slices | None]:
        """Return a low scale among all slices, and each slice over all samples, if it is fixed."""
        key = len(like.shape), axis
        if key not in self._along:
            every = [m.slices[axis] for m in self._members if len(m.shape) == len(like.shape)]
            pooled = None
            if len({len(each.largest) for each in every}) == 1:
                largest, smallest, counts = map(np.array, zip(*every, strict=True))
                pooled = Slices(largest.max(0), smallest.min(0), counts.sum(0))
                every = [pooled]
            scales = np.concatenate([each.largest for each in every])
            self._along[key] = _quantile(scales, 1 / 4), pooled
        return self._along[key]


def worst_excess(errors: Array, allowed: Array | float) -> Excess | None:
    errors = np.atleast_1d(errors)
    limits = np.broadcast_to(allowed, errors.shape)
    if not (is_beyond := errors > limits).any():
        return None
    at = np.unravel_index(np.where(is_beyond, errors, -1).argmax(), errors.shape)
    return Excess(float(errors[at]), float(limits[at]), tuple(map(int, at)))


def _sizes(output: Array) -> Array:
    sizes = np.atleast_1d(np.abs(output))
    if not np.isfinite(sizes.max(initial=0)):
        sizes[~np.isfinite(sizes)] = 0
    return sizes


def _tiers(sizes: Array) -> list[float]:
    if (largest := float(sizes.max(initial=0))) <= GAP:  # Sorting a decoder's logits takes long.
        return [largest]
    ordered = np.sort(sizes, axis=None)
    ends = ordered[:-1][ordered[1:] / GAP > np.maximum(ordered[:-1], 1)]
    return [*map(float, ends), largest]


def _other_axes(rank: int) -> list[tuple[int, ...]]:
    return [tuple(other for other in range(rank) if other != axis) for axis in range(rank)]


def _quantile(scales: Array, share: float) -> float:
    known = scales[scales > 0]
    return float(np.quantile(known, share, method="lower")) if known.size else 0.0
