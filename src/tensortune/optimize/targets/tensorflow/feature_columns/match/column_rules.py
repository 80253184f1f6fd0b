"""Patterns that take ids to whole columns: embeddings, indicators and one-hot encodings."""

from dataclasses import replace
from typing import Any

from tensortune.optimize.targets.tensorflow.feature_columns.column_ir import (
    Column,
    Dense,
    Embedding,
    Indicator,
    Numeric,
    OneHot,
    Sparse,
)
from tensortune.optimize.targets.tensorflow.feature_columns.match.partitions import (
    is_table,
    match_fetch,
)
from tensortune.optimize.targets.tensorflow.feature_columns.match.sparse_rules import (
    buckets_of,
    weighs,
)
from tensortune.optimize.targets.tensorflow.feature_columns.match.terms import (
    INTEGERS,
    Combined,
    Indices,
    Segments,
    Size,
    Term,
    Values,
    WasEmpty,
    Whole,
    dense,
    fits_pattern,
)

COMBINERS: dict[str, Any] = {
    "SparseSegmentSum": "sum",
    "SparseSegmentMean": "mean",
    "SparseSegmentSqrtN": "sqrtn",
}
BUT_LAST_COLUMN = (0, 0), (0, -1), (1, 1), {"begin_mask": 3, "end_mask": 1}


def match_combiner(term: Term) -> Combined | None:
    """Match the sum, mean or sqrtn of a table's rows for each example, with any weights.

    fc.embedding_column(ids, 8, combiner="mean")
    fc.embedding_column(fc.weighted_categorical_column(ids, "w"), 8)
    """
    match term:
        case Term(kind, [rows, places, segments]) if kind in COMBINERS:
            return _combined(term, rows, places, segments, COMBINERS[kind])
        case Term("SegmentSum", [Term("Mul", [Term("GatherV2", [rows, places, 0]), by]), segments]):
            match by:
                case Term("Reshape", [Values(layout, Dense() | Sparse() as weights), sizes]):
                    if (segments, sizes) == (Segments(layout), (Size(layout), 1)):
                        return _combined(term, rows, places, segments, "sum", weights)
        case Term("DivNoNan" | "RealDiv", [Combined(kind="SegmentSum") as total, divisor]):
            by, segments = total.inputs[0].inputs[1], total.inputs[1]
            divisors = {"mean": ["SegmentSum", by, segments]}
            if term.kind == "DivNoNan":  # Squares can round to 0, which positive weights cannot.
                divisors["sqrtn"] = ["Sqrt", ["SegmentSum", ["Pow", by, 2], segments]]
            for combiner, pattern in divisors.items():
                if fits_pattern(divisor, pattern) and total.shape:
                    column = replace(total.column, combiner=combiner)  # type: ignore[arg-type]
                    return Combined(*term.fields(total.shape), column, total.layout)
    return None


def _combined(
    term: Term, rows: Any, places: Any, segments: Any, combiner: Any, weights: Any = None
) -> Combined | None:
    match places, match_fetch(rows):
        case Term("Unique:1", [ids]), (tables, unique) if fits_pattern(unique, ["Unique", ids]):
            pass
        case ids, _ if is_table(rows):
            tables = [rows]
        case _:
            return None
    match ids:
        case Values(layout, slots) if slots and layout.is_filled and segments == Segments(layout):
            column = Embedding(slots, tuple(each.node.name for each in tables), combiner, weights)
            return Combined(
                *term.fields((layout.sizes[0], tables[0].table.shape[1])), column, layout
            )
    return None


def match_embedding(term: Term) -> Whole | None:
    """Match the end of `safe_embedding_lookup_sparse`, which zeroes the rows that were empty."""
    match term:
        case Term("SelectV2", [mask, zeros, Combined(column, layout, shape=(_, size)) as rows]):
            tests = [("GreaterEqual", column.ids)]
            if column.weights and column.combiner != "sum":
                tests.append(("Greater", column.weights))
            is_empty = ["Tile", ["Reshape", WasEmpty(layout), (-1, 1)], (1, size)]
            is_zero = fits_pattern(zeros, ["ZerosLike", rows]) or fits_pattern(
                zeros, ["Fill", rows.shape, 0]
            )
            if is_zero and fits_pattern(mask, is_empty) and layout.tests == tuple(tests):
                return _whole(term, (layout.sizes[0], size), column)
    return None


def match_indicator(term: Term) -> Whole | None:
    """Match `fc.indicator_column(ids)`: a sum of one-hot rows, or a scatter of weights."""
    match term:
        case Term("Sum", [Term("OneHot", [grid, int(depth), 1, 0]), (-2,) | (1,) | -2 | 1]):
            match grid:
                case Term("SparseToDense", [indices, sizes, Values(layout, ids), int(default)]):
                    fits = layout.is_plain and (indices, sizes) == (Indices(layout), layout.sizes)
                    if ids and fits and default < 0 < depth:
                        return _whole(term, (sizes[0], depth), Indicator(ids, depth))
        case Term("ScatterNd", [Term("SparseSlice", [Term("SparseReorder", merged), *_]), *_]):
            return _weighted_indicator(term, merged)
    return None


def _weighted_indicator(term: Term, merged: list[Any]) -> Whole | None:
    match merged:
        case [
            Term("ConcatV2", [rows, Term("ExpandDims", [Values(layout, ids), 1]), 1]),
            Values(_, Dense() | Sparse() as source) as weights,
            (batch, int(depth)) as sizes,
        ] if ids and weighs(weights, layout) and batch == layout.sizes[0] and depth > 0:
            inside = [
                ["SparseReorder", *merged],
                ["SparseReorder:1", *merged],
                sizes,
                (0, 0),
                sizes,
            ]
            parts = [[f"SparseSlice{output}", *inside] for output in ("", ":1", ":2")]
            has_rows = fits_pattern(rows, ["StridedSlice", Indices(layout), *BUT_LAST_COLUMN])
            if has_rows and fits_pattern(term, ["ScatterNd", *parts]):
                return _whole(term, sizes, Indicator(ids, depth, source))
    return None


def match_final_reshape(term: Term) -> Whole | None:
    """Match the reshaping to [batch, size] that ends each column, and is all of a numeric one."""
    match term:
        case Term("Reshape", [Whole(column) as whole, sizes]) if sizes == whole.shape:
            return _whole(term, sizes, column)
        case Term(
            "Reshape", [Term("OneHot", [Term("Cast", [buckets]) as cast, depth, 1, 0]), sizes]
        ):
            ids = buckets_of(buckets)
            if ids and cast.dtype in INTEGERS and depth == len(ids.boundaries) + 1:
                rows, width = buckets.inputs[0].shape
                return _whole(term, sizes, OneHot(ids)) if sizes == (rows, width * depth) else None
        case Term("Reshape", [Term(shape=(_, int())) as of, sizes]) if sizes == of.shape:
            source = dense(of, ("float32",))
            return _whole(term, sizes, Numeric(source)) if source else None
    return None


def _whole(term: Term, shape: Any, column: Column) -> Whole | None:
    return Whole(*term.fields(shape), column) if term.dtype == "float32" else None
