"""Emit the values of columns from their ids, side by side, and those that are alike in one go."""

import itertools
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tensortune.graph.inputs import Array
from tensortune.optimize.targets.tensorflow.feature_columns.column_ir import (
    Column,
    Embedding,
    Indicator,
    Numeric,
    OneHot,
)
from tensortune.optimize.targets.tensorflow.feature_columns.emit.batches import Batches
from tensortune.optimize.targets.tensorflow.feature_columns.emit.id_stacks import Stacks
from tensortune.optimize.targets.tensorflow.feature_columns.emit.steps import (
    Checked,
    Source,
    Step,
    grouped,
    presence,
    width_of,
)
from tensortune.optimize.targets.tensorflow.feature_columns.emit.values import Value, concat

_PAST_ALL_TABLES = 2**40


class Tables:
    """One merged table for each embedding size. A row of zeros, for id -1, precedes each part."""

    def __init__(self, columns: Iterable[Column], weights: Mapping[str, Array]) -> None:
        names = dict.fromkeys(each.table for each in columns if isinstance(each, Embedding))
        self.shapes: dict[tuple[str, ...], tuple[int, int]] = {
            name: (sum(len(weights[part]) for part in name), weights[name[0]].shape[1])
            for name in names
        }
        self.starts: dict[tuple[str, ...], int] = {}
        self.merged: dict[int, Array] = {}
        for tables in grouped(names, lambda name: self.shapes[name][1]):
            size, parts, start = self.shapes[tables[0]][1], [], 1
            for name in tables:
                parts += [np.zeros((1, size), "float32"), *(weights[part] for part in name)]
                self.starts[name] = start
                start += self.shapes[name][0] + 1
            self.merged[size] = np.concatenate(parts)


def _plain(column: Column) -> Embedding | Indicator | Numeric:
    """Express a `OneHot` as an `Indicator`."""
    if not isinstance(column, OneHot):
        return column
    depth = width_of(column.ids) * (len(column.ids.boundaries) + 1)
    return Indicator(replace(column.ids, has_offsets=True), depth)


class Layout:
    """What is known of the columns before any runtime is chosen."""

    def __init__(self, tables: Tables, batches: Batches) -> None:
        self.starts, self.shapes, self.batches = tables.starts, tables.shapes, batches

    def steps(self, column: Column) -> list[Step]:
        """Return what a column is computed from: its ids or values, and any weights."""
        match column := _plain(column):
            case Numeric():
                return [column.of]
            case Embedding():
                ids = Checked(column.ids, self.shapes[column.table][0], _PAST_ALL_TABLES)
            case Indicator():
                ids = Checked(column.ids, column.depth, -1)
        return [ids, column.weights] if column.weights else [ids]

    def size(self, column: Column) -> int:
        match column := _plain(column):
            case Numeric():
                return width_of(column.of)
            case Embedding():
                return self.shapes[column.table][1]
        return column.depth

    def is_aligned(self, column: Column) -> bool:
        """Whether any weights are known to have as many slots as the ids."""
        ids, *weights = map(width_of, self.steps(column))
        return all(0 < ids == each for each in weights)

    def kind(self, column: Column) -> Hashable:
        """Return a key that is equal for the columns that can be computed in one go."""
        kind: list[Any] = [type(_plain(column)), *map(self.batches.stack, self.steps(column))]
        if isinstance(column, Embedding):
            is_lookup = width_of(column.ids) == 1 and not column.weights
            kind += [self.size(column), width_of(column.ids), is_lookup or column.combiner]
        return tuple(kind) if self.is_aligned(column) else object()


class Builder:
    """Emits the lookups and counts of columns, on top of their stacked ids."""

    def __init__(
        self,
        layout: Layout,
        columns: Iterable[Column],
        tensors: Mapping[str, Value],
        tables: Mapping[int, Value],
    ) -> None:
        self._layout, self._tables = layout, tables
        lookups = [each for each in columns if not isinstance(each, Numeric)]
        steps = [step for column in lookups for step in layout.steps(column)]
        weighted = [each for each in map(_plain, lookups) if getattr(each, "weights", None)]
        steps += [step for column in weighted for step in _presences(column)]
        self._stacks = Stacks(steps, tensors, layout.batches)

    def block(self, groups: Sequence[Sequence[Column]]) -> Value:
        """Return the columns side by side as [rows, sizes], from groups of one kind each."""
        pieces = []
        for group in groups:
            columns: list[Any] = list(map(_plain, group))
            match columns[0]:
                case Numeric():
                    pieces += [self._stacks.rows(column.of) for column in columns]
                case Embedding():
                    pieces.append(self._embed(columns))
                case Indicator():
                    pieces.append(self._count(columns))
        return concat(pieces, 1)

    def _ids(self, columns: Sequence[Column]) -> list[Step]:
        return [self._layout.steps(column)[0] for column in columns]

    def _weights(self, columns: Sequence[Any], ids: Value) -> Value:
        """Return the columns' weights, shaped as the ids, which are a stack or a grid."""
        sources: list[Source] = [column.weights for column in columns]
        if self._layout.is_aligned(columns[0]):
            is_grid = isinstance(columns[0], Embedding)
            weights = self._stacks.grid(sources) if is_grid else self._stacks.take(sources)
        else:
            weights = _fitted(self._stacks.take(sources), ids.shape().slice([0], [1]))
        return weights + self._zero_if_paired(columns)

    def _zero_if_paired(self, columns: Sequence[Any]) -> Value:
        """Return a 0 that raises an error unless just the slots with ids have weights."""
        sides = zip(*map(_presences, columns), strict=True)
        ids, weights = (self._stacks.take(steps).cast("float32") for steps in sides)
        if not self._layout.is_aligned(columns[0]):
            width = ids.shape().slice([0], [1]).apply("Max", weights.shape().slice([0], [1]))
            ids, weights = _fitted(ids, width), _fitted(weights, width)
        gaps = ids - weights
        count = (gaps * gaps).reshape([-1]).sum(0).cast("int64")
        return ids.constant([0]).gather(count)

    def _embed(self, columns: list[Embedding]) -> Value:
        first, steps, widths = columns[0], self._ids(columns), self._stacks.widths
        size, count = self._layout.size(first), len(columns)
        table, shape = self._tables[size], [-1, count * size]
        starts = [self._layout.starts[column.table] for column in columns]
        if first.weights:
            ids = self._stacks.grid(steps)
            sums = _weighted(table, ids, starts, self._weights(columns, ids), first.combiner)
        elif width_of(first.ids) == 1:
            rows = self._stacks.take(steps) + widths.per_slot(steps, starts)
            return table.gather(rows.transpose()).reshape(shape)
        elif width_of(first.ids):
            ids = self._stacks.grid(steps)
            sums = table.gather(ids + starts).sum(0)
            if first.combiner != "sum":
                sums = _divided(sums, _ones(ids).sum(0).apply("Max", 1), first.combiner)
        else:
            ids, owners = self._stacks.take(steps), widths.runs(steps).owners
            sums = table.apply("SumRows", ids + widths.per_slot(steps, starts), owners, count=count)
            if first.combiner != "sum":
                counts = _ones(ids).add_up(owners, [count]).transpose()
                sums = _divided(sums, counts.apply("Max", 1), first.combiner)
            return sums.reshape(shape)
        return sums.reshape(shape) if count > 1 else sums

    def _count(self, columns: list[Indicator]) -> Value:
        steps = self._ids(columns)
        *starts, depth = itertools.accumulate((column.depth for column in columns), initial=0)
        ids = self._stacks.take(steps)
        counts = ids > -1
        places = (ids + self._stacks.widths.per_slot(steps, starts)) * counts.cast("int64")
        if columns[0].weights:
            weights = self._weights(columns, ids).where(counts, 0)
            places = places.apply("Expand", weights.shape())
        else:
            weights = counts.cast("float32")
        return weights.transpose().apply("Tally", places.transpose(), depth=depth)


def _presences(column: Any) -> list[Step]:
    return [presence(column.ids), presence(column.weights)]


def _fitted(stack: Value, width: Value) -> Value:
    """Pad or cut a stack to this number of slots."""
    padding = concat([width.constant([0, 0]), width, width.constant([0])])
    return stack.apply("Pad", padding).slice([0], width)


def _ones(ids: Value) -> Value:
    return (ids > -1).cast("float32")


def _divided(sums: Value, total: Value, combiner: str) -> Value:
    """Normalise sums. `total` is of the weights for `mean`, and of their squares for `sqrtn`."""
    return sums / (total if combiner == "mean" else total.apply("Sqrt")).unsqueeze(-1)


def _weighted(table: Value, ids: Value, starts: list[int], weights: Value, combiner: str) -> Value:
    if combiner != "sum":
        ids = ids.where(weights > 0, -1)
    weights = weights.where(ids > -1, 0)
    sums = (table.gather(ids + starts) * weights.unsqueeze(-1)).sum(0)
    if combiner == "sum":
        return sums
    total = (weights if combiner == "mean" else weights * weights).sum(0)
    return _divided(sums, total.where(total > 0, 1), combiner)
