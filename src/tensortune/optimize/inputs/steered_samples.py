"""Draw samples that meet a model's own means, thresholds and tables, as its clues give them."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np

from tensortune.core.process.worker import ChildError, ChildLostError
from tensortune.graph.inputs import Array
from tensortune.optimize.inputs.clues.types import Clues, Edge, Region, Use, along_features
from tensortune.optimize.inputs.decision_boundaries import beside_boundaries
from tensortune.optimize.inputs.feature_scales import units_of
from tensortune.optimize.inputs.random_values import LARGER, Kind
from tensortune.optimize.inputs.samples import Sample, Samples
from tensortune.optimize.runtimes.client import Runner

Draw = Callable[[str, Array], Array]
"""From an input's name and ordinary values, to other values in that shape."""
MAX_REGIONS, MAX_NAN_COLUMNS = 3, 16
FURTHEST_EDGE = {"f": 1e10, "i": 1e6, "u": 1e6}
"""By the kind of type. A constant beyond it stands for infinity."""
SMALL = 1e-3
MAX_TABLES = 3
WIDEST_BITS = 44
"""Of an integer whose remainder is taken: a time in milliseconds fits."""
WIDEST_DIGITS = 6
"""Of a float whose logarithm is taken."""
SCALES = (100, 1e3, 1e4, 1e6, 1e-6)
OFFSETS = (3, 10, 100, 1e3, 1e4)


class SteeredSamples:
    """The source of steered samples for one model."""

    def __init__(self, samples: Samples, clues: Clues) -> None:
        self._samples, self._random = samples, np.random.default_rng(1)
        own = {name: clues.inputs[name] for name in samples.plain_inputs}
        kinds = {name: samples.dtype(name).kind for name in own}
        self._floats = [name for name in own if kinds[name] == "f"]
        self._numbers = [n for n in own if kinds[n] == "f" or Use.INDEX not in own[n].uses]
        self._regions = {n: _distinct(own[n].regions) for n in self._numbers if own[n].regions}
        edges = {n: _usable(own[n].edges, FURTHEST_EDGE[kinds[n]]) for n in own}
        self._edges = {name: edges[name] for name in self._numbers if edges[name]}
        exact = {name: [edge for edge in edges[name] if edge.is_exact] for name in own}
        self._exact = {name: each for name, each in exact.items() if each}
        self._reach = {n: own[n].reach for n in self._floats if own[n].reach > LARGER}
        self._may_be_nan = [name for name in self._floats if Use.NAN_TEST in own[name].uses]
        self._ranked = [name for name in self._floats if Use.RANKING in own[name].uses]
        tables = {n: _unmet(own[n].tables, samples.valid_range(n, is_index=True)) for n in own}
        self._tables = {name: each for name, each in tables.items() if each}
        self._wrapped = [n for n in own if kinds[n] != "f" and Use.REMAINDER in own[n].uses]
        self._logged = [name for name in self._floats if Use.LOGARITHM in own[name].uses]

    def for_verifying(self) -> Iterator[Sample]:
        """Yield one or two samples for each kind of clue that the model has."""
        for number in self._region_numbers():
            for spread, is_positive in (1, False), (3, True), (LARGER, False):
                yield self._in_region(number, spread, is_positive)
        if self._edges:
            yield self._near_edges()
            yield self._sample("rows on one side of a threshold", self._edges, self._rows_aside)
            for side, word in (1, "above"), (-1, "below"):
                beyond = partial(self._beyond_edges, side)
                yield self._sample(f"values {word} its thresholds", self._edges, beyond)
        if self._exact:
            on_edges = self._sample("values that it compares with", self._exact, self._on_edges)
            yield replace(on_edges, is_exact=True)
        if self._reach:
            yield self._sample("values as large as its thresholds", self._reach, self._reaching)
        if self._floats:
            yield self._sample("small values", self._floats, partial(self._scaled, SMALL, 0))
        if self._ranked:
            yield self._sample("values that tie", self._ranked, self._on_a_grid)
        yield from self._with_ids()
        if self._logged:
            wide = self._sample("values of many magnitudes", self._logged, self._of_any_digits)
            yield replace(wide, is_extreme=True)
        yield from self._with_nan()

    def _with_ids(self) -> Iterator[Sample]:
        for number in range(min(max(map(len, self._tables.values()), default=0), MAX_TABLES)):
            draw = partial(self._across_table, number)
            yield self._sample("ids from all over its tables", self._tables, draw)
        if self._wrapped:
            yield self._sample("integers of many magnitudes", self._wrapped, self._of_any_bits)

    def in_own_units(self, original: Runner) -> Iterator[Sample]:
        """Yield features as large as they must be to matter, if ordinary ones hardly do."""
        rows = self._sample("", self._floats, partial(self._scaled, 1, 0)).arrays
        names = [n for n in self._floats if n not in self._regions and rows[n].ndim in (1, 2)]
        units = units_of(original, rows, names)

        def draw(spread: float, offset: float, name: str, like: Array) -> Array:
            return np.asarray(units[name] * self._scaled(spread, offset, name, like))

        for spread, offset in (
            ((1, 0), (3, 0), (3, 3), (LARGER, 0), (LARGER, LARGER)) if units else ()
        ):
            told = "features as large as its weights suggest"
            yield replace(self._sample(told, units, partial(draw, spread, offset)), is_extreme=True)

    def further(self) -> Iterator[Sample]:
        """Yield samples without end. It takes many rows to meet a boundary or a rare branch."""
        rows = self._samples.many_rows
        while True:
            yield from (self._in_region(number) for number in self._region_numbers())
            yield from [self._near_edges()] if self._edges else ()
            yield from self._with_ids()
            yield self._samples.drawn(rows, Kind.USUAL)
            if self._floats:
                yield self._normal()
                yield self._samples.drawn(rows, Kind.LARGE)

    def beside_boundaries(self, original: Runner) -> Iterator[Sample]:
        """Yield samples beside decision boundaries without end, if floats decide anything."""
        samples, clues = self._samples, self._samples.clues.inputs
        floats = [name for name in self._floats if samples.varies_by_row(name)]
        while any(clues[name].uses & {Use.DECISION, Use.RANKING} for name in floats):
            start, end = (self._likeliest() for _ in range(2))
            try:
                found = beside_boundaries(original, start.arrays, end.arrays, floats)
            except ChildLostError:
                raise
            except ChildError:  # It takes no values between the ordinary ones.
                return
            if not found:
                return
            for arrays in found:
                told = "values beside its decision boundaries"
                yield replace(samples.labelled_batch(told, arrays), family=start.family)

    def _likeliest(self) -> Sample:
        """Return one that is as like real input as can be told."""
        if self._samples.has_real_rows:
            return self._samples.drawn(self._samples.many_rows, Kind.USUAL)
        return self._in_region(0) if self._regions else self._normal()

    def _normal(self) -> Sample:
        return self._sample("normal values", self._floats, partial(self._scaled, 1, 0))

    def searching(self) -> Iterator[Sample]:
        """Yield ever less ordinary samples, for an output that no clue has made vary."""
        lines = [(scale, 0.0) for scale in SCALES]
        lines += [(offset / 3, sign * offset) for offset in OFFSETS for sign in (1, -1)]
        for scale, offset in lines if self._numbers else ():
            told = f"values of about {offset:g} ± {scale:g}"
            yield self._sample(told, self._numbers, partial(self._scaled, scale, offset))
        for number in count():
            if self._numbers and number % 2:
                yield self._sample("features of any scale", self._numbers, self._of_any_scale)
            else:
                yield self._samples.drawn(self._samples.many_rows, Kind.ODD)

    def _sample(self, told: str, names: Iterable[str], draw: Draw, region: int = 0) -> Sample:
        """Return a batch in which `draw` gives the named inputs' values.

        The other inputs keep to a region of theirs, or have ordinary values.
        """
        has_numbers = any(name in self._numbers for name in names)
        rows = self._samples.many_rows if has_numbers else 3
        arrays = dict(self._samples.drawn(rows, Kind.USUAL).arrays)
        for name in self._regions:
            arrays[name] = self._fitted(name, self._around(region, 1, False, name, arrays[name]))
        for name in names:
            arrays[name] = self._fitted(name, draw(name, arrays[name]))
        return self._samples.labelled_batch(told, arrays)

    def _fitted(self, name: str, values: Array) -> Array:
        """Clip and round values to an input's type and valid range."""
        dtype = self._samples.dtype(name)
        limits = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
        low, high = self._samples.valid_range(name, is_index=name not in self._numbers) or (
            max(limits.min, -(2.0**53)),
            min(limits.max, 2.0**53),
        )
        return np.asarray(
            np.clip(values if dtype.kind == "f" else np.rint(values), low, high), dtype
        )

    def _region_numbers(self) -> range:
        return range(min(max(map(len, self._regions.values()), default=0), MAX_REGIONS))

    def _in_region(self, number: int, spread: float = 1, is_positive: bool = False) -> Sample:
        told = "values around its own means" if spread == 1 else "values far from its own means"
        draw = partial(self._around, number, spread, is_positive)
        return replace(self._sample(told, self._regions, draw, number), family=f"region {number}")

    def _around(
        self, number: int, spread: float, is_positive: bool, name: str, like: Array
    ) -> Array:
        """Draw values around the means of a numbered region.

        The last number stands for all further regions, of which each feature takes one.
        """
        regions = self._regions[name]
        regions = (
            regions[number:]
            if number == MAX_REGIONS - 1 < len(regions)
            else [regions[number % len(regions)]]
        )
        picks = self._random.integers(len(regions), size=like.shape[-1:])
        centres, spreads = (self._picked(each, picks, like) for each in zip(*regions, strict=True))
        noise = self._random.normal(0, spread, like.shape)
        return np.asarray(centres + spreads * (np.abs(noise) if is_positive else noise))

    def _picked(self, vectors: Iterable[Array], picks: Array, like: Array) -> Array:
        """Return, for each element, its own feature's value in the vector that `picks` names."""
        values = np.zeros(like.shape)
        for number, vector in enumerate(vectors):
            if (is_picked := picks == number).any():
                own = along_features(vector, like.shape)
                own = self._random.choice(vector, like.shape) if own is None else own
                values = np.where(is_picked, own, values)
        return values

    def _any_edge(
        self, edges: Mapping[str, list[Edge]], name: str, like: Array, shape: tuple[int, ...]
    ) -> Array:
        picks = self._random.integers(len(edges[name]), size=shape)
        return self._picked((edge.values for edge in edges[name]), picks, like)

    def _near_edges(self) -> Sample:
        def draw(name: str, like: Array) -> Array:
            edges = self._any_edge(self._edges, name, like, like.shape)
            values = edges + self._steps(name, edges, like.shape)
            if name in self._exact:  # A rule may ask for one category, and a threshold besides.
                exact = self._any_edge(self._exact, name, like, like.shape)
                is_met = (exact == np.rint(exact)) & (self._random.random(like.shape) < 1 / 3)
                values = np.where(is_met, exact, values)
            return self._mixed(values, like)

        return self._sample("values near its thresholds", self._edges, draw)

    def _rows_aside(self, name: str, like: Array) -> Array:
        """Draw whole rows on one side of a threshold.

        A threshold may apply to a row's mean or to its largest value.
        """
        by_row = like.shape[:1] + (1,) * (like.ndim - 1)
        edges = self._any_edge(self._edges, name, like, by_row)
        return np.asarray(
            edges + self._steps(name, edges, by_row) * self._random.uniform(0.5, 1, like.shape)
        )

    def _steps(self, name: str, edges: Array, shape: tuple[int, ...]) -> Array:
        """Return distances to either side, from a ten-thousandth of the edge to all of it."""
        shares = self._random.choice([-1, 1], shape) * 10 ** self._random.uniform(-4, 0, shape)
        steps = shares * np.where(edges == 0, 1, np.abs(edges))
        return np.asarray(
            steps if name in self._floats else np.sign(steps) * np.ceil(np.abs(steps))
        )

    def _beyond_edges(self, side: int, name: str, like: Array) -> Array:
        furthest = max(float((side * edge.values).max()) for edge in self._edges[name])
        steps = (abs(furthest) or 1) * self._random.uniform(0.1, 2, like.shape)
        return np.asarray(side * (furthest + steps))

    def _on_edges(self, name: str, like: Array) -> Array:
        return self._mixed(self._any_edge(self._exact, name, like, like.shape), like)

    def _mixed(self, values: Array, like: Array) -> Array:
        """Mix these values with ordinary ones.

        One row takes only these values, as a row of padding ids would, and others fewer.
        """
        rows = like.shape[:1] + (1,) * (like.ndim - 1)
        shares = np.linspace(1, 0.1, math.prod(rows)).reshape(rows) if like.size > 1 else 1
        return np.where(self._random.random(like.shape) < shares, values, like)

    def _reaching(self, name: str, like: Array) -> Array:
        return self._scaled(self._reach[name], 0, name, like)

    def _scaled(self, scale: float, offset: float, name: str, like: Array) -> Array:
        return np.asarray(self._random.normal(offset, scale, like.shape))

    def _of_any_scale(self, name: str, like: Array) -> Array:
        scales = 10 ** self._random.uniform(-2, 4, like.shape[-1:])
        return np.asarray(scales * self._random.normal(self._random.integers(2), 1, like.shape))

    def _of_any_digits(self, name: str, like: Array) -> Array:
        return np.asarray(10 ** self._random.uniform(-2, WIDEST_DIGITS, like.shape))

    def _of_any_bits(self, name: str, like: Array) -> Array:
        bits = min(np.iinfo(like.dtype).bits - 1, WIDEST_BITS)
        return np.asarray(2 ** self._random.uniform(bits / 4, bits, like.shape))

    def _across_table(self, number: int, name: str, like: Array) -> Array:
        """Draw ids from all of a table, its last among them."""
        table = np.array(self._tables[name][min(number, len(self._tables[name]) - 1)])
        own = along_features(table, like.shape)
        ends = np.broadcast_to(table.min() if own is None else own, like.shape)
        ids = np.asarray(self._random.integers(ends))
        ids.flat[:1] = ends.flat[:1] - 1
        return ids

    def _on_a_grid(self, name: str, like: Array) -> Array:
        return np.asarray(self._random.integers(3, size=like.shape))

    def _with_nan(self) -> Iterator[Sample]:
        """Yield samples with NaN in the inputs that the model tests for it.

        A model may mend NaN in some features only, so each has a sample of its own too.
        """
        if not self._may_be_nan:
            return
        sample = self._sample("NaN", self._may_be_nan, lambda name, like: like)
        widths = [
            sample.arrays[name].shape[-1]
            for name in self._may_be_nan
            if sample.arrays[name].ndim == 2
        ]
        for column in [None, *range(min(max(widths, default=0), MAX_NAN_COLUMNS))]:
            arrays = dict(sample.arrays)
            for name in self._may_be_nan:
                is_nan = np.asarray(self._random.random(arrays[name].shape) < 0.3)
                is_nan.flat[0] = True
                if column is not None:
                    is_nan = is_nan & (np.indices(is_nan.shape[-1:]).sum(0) == column)
                arrays[name] = np.where(is_nan, np.nan, arrays[name]).astype(arrays[name].dtype)
            yield replace(self._samples.labelled_batch("NaN", arrays), needs_numbers=True)


def _unmet(
    tables: Iterable[tuple[int, ...]], known: tuple[float, float] | None
) -> list[tuple[int, ...]]:
    """Return the tables that ordinary ids miss: their range is unknown, or reaches beyond them."""
    return sorted(ends for ends in tables if not known or min(ends) <= known[1])


def _distinct(regions: list[Region]) -> list[Region]:
    return list({(r.centre.tobytes(), r.spread.tobytes()): r for r in regions}.values())


def _usable(edges: list[Edge], furthest: float) -> list[Edge]:
    near = [edge for edge in edges if (np.abs(edge.values) <= furthest).any()]
    cleared = [e._replace(values=np.where(np.abs(e.values) <= furthest, e.values, 0)) for e in near]
    return list({(edge.values.tobytes(), edge.is_exact): edge for edge in cleared}.values())
