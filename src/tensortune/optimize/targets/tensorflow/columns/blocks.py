"""Compute columns side by side, those that are alike in one go."""

import itertools
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tensortune.graph.inputs import Array
from tensortune.optimize.targets.tensorflow.columns.batches import Batches
from tensortune.optimize.targets.tensorflow.columns.forms import (
    Column,
    Embedding,
    Indicator,
    Numeric,
    OneHot,
)
from tensortune.optimize.targets.tensorflow.columns.stacking import Stacks, per_slot
from tensortune.optimize.targets.tensorflow.columns.steps import (
    Checked,
    Source,
    Step,
    grouped,
    width_of,
)
from tensortune.optimize.targets.tensorflow.columns.values import Value, concat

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

    def is_regular(self, column: Column) -> bool:
        """Whether it has a fixed number of slots, and as many for any weights."""
        widths = set(map(width_of, self.steps(column)))
        return len(widths) == 1 and 0 not in widths

    def kind(self, column: Column) -> Hashable:
        """Equal for the columns that can be computed in one go."""
        steps = self.steps(column)
        kind: list[Any] = [type(_plain(column)), *map(self.batches.of, steps)]
        if isinstance(column, Embedding):
            is_lookup = width_of(column.ids) == 1 and not column.weights
            kind += [self.size(column), width_of(column.ids), is_lookup or column.combiner]
        return tuple(kind) if self.is_regular(column) else object()


class Builder:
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
        self._stacks = Stacks(steps, tensors, layout.batches)

    def block(self, groups: Sequence[Sequence[Column]]) -> Value:
        """[rows, sizes], from groups of one kind each."""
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
        """Shaped as the ids, which are a stack or a grid."""
        sources: list[Source] = [column.weights for column in columns]
        if self._layout.is_regular(columns[0]):
            is_grid = isinstance(columns[0], Embedding)
            return self._stacks.grid(sources) if is_grid else self._stacks.take(sources)
        width = ids.shape().slice([0], [1])
        padding = concat([width.constant([0, 0]), width, width.constant([0])])
        return self._stacks.take(sources).apply("Pad", padding).slice([0], width)

    def _embed(self, columns: list[Embedding]) -> Value:
        first, steps = columns[0], self._ids(columns)
        size = self._layout.size(first)
        table, shape = self._tables[size], [-1, len(columns) * size]
        starts = [self._layout.starts[column.table] for column in columns]
        if width_of(first.ids) == 1 and not first.weights:
            rows = self._stacks.take(steps) + per_slot(steps, starts)
            return table.gather(rows.transpose()).reshape(shape)
        ids = self._stacks.grid(steps)
        weights = self._weights(columns, ids) if first.weights else None
        total = _combined(table, ids, starts, weights, first.combiner)
        return total.reshape(shape) if len(columns) > 1 else total

    def _count(self, columns: list[Indicator]) -> Value:
        steps = self._ids(columns)
        *starts, depth = itertools.accumulate((column.depth for column in columns), initial=0)
        ids = self._stacks.take(steps)
        counts = ids > -1
        places = (ids + per_slot(steps, starts)) * counts.cast("int64")
        if columns[0].weights:
            weights = self._weights(columns, ids).where(counts, 0)
            places = places.apply("Expand", weights.shape())
        else:
            weights = counts.cast("float32")
        return weights.transpose().apply("Tally", places.transpose(), depth=depth)


def _combined(
    table: Value, ids: Value, starts: list[int], weights: Value | None, combiner: str
) -> Value:
    """Reduce the first axis, which holds the slots."""
    if weights and combiner != "sum":
        ids = ids.where(weights > 0, -1)
    rows = table.gather(ids + starts)
    if weights:
        weights = weights.where(ids > -1, 0)
        rows *= weights.unsqueeze(-1)
    if combiner == "sum":
        return rows.sum(0)
    if weights:
        divisor = (weights if combiner == "mean" else weights * weights).sum(0)
        divisor = divisor.where(divisor > 0, 1)
    else:
        divisor = (ids > -1).cast("float32").sum(0).apply("Max", 1)
    return rows.sum(0) / (divisor if combiner == "mean" else divisor.apply("Sqrt")).unsqueeze(-1)
