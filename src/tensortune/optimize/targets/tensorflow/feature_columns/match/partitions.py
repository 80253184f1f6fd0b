"""Recognise the reading of rows from a table, which may be in several parts."""

from typing import Any

import numpy as np

from tensortune.optimize.targets.tensorflow.feature_columns.match.terms import Term, fits_pattern


def is_table(meaning: Any) -> bool:
    table = meaning.table if isinstance(meaning, Term) else None
    return isinstance(table, np.ndarray) and (table.ndim, table.dtype) == (2, np.float32)


def match_fetch(meaning: Any) -> tuple[list[Term], Any] | None:
    """Match `tf.nn.embedding_lookup(parts, ids)`, and return the table's parts and the ids."""
    match meaning:
        case Term("GatherV2", [table, ids, 0]) if is_table(table):
            return [table], ids
        case Term("Reshape", [Term("ParallelDynamicStitch", inputs) as stitched, sizes]):
            gathers = [
                each for each in inputs if isinstance(each, Term) and each.kind == "GatherV2"
            ]
            tables = [each.inputs[0] for each in gathers]
            match inputs[0]:
                case Term(_, [Term("Range", [0, Term("Size", [Term() as flat_ids]), 1]), *_]) if (
                    tables
                ):
                    if all(map(is_table, tables)) and _is_divided(stitched, tables, flat_ids):
                        return _unflatten(tables, flat_ids, sizes)
    return None


def _unflatten(tables: list[Term], flat_ids: Any, sizes: Any) -> tuple[list[Term], Any] | None:
    match flat_ids:
        case Term("Reshape", [Term(shape=(count,)) as ids, (-1,)]):
            if all(sizes == (count, each.table.shape[1]) for each in tables):
                return tables, ids
    return None


def _is_divided(stitched: Term, tables: list[Term], ids: Term) -> bool:
    """Whether ids are routed by the strategy `div`: runs of rows, the first few one longer."""
    lengths = [len(each.table) for each in tables]
    run, longer = divmod(sum(lengths), len(tables))
    if not run or lengths != [run + (n < longer) for n in range(len(tables))]:
        return False
    shifted = ["Sub", ids, longer]
    part = ["Maximum", ["FloorDiv", ids, run + 1], ["FloorDiv", shifted, run]]
    row = [
        "SelectV2",
        ["Less", part, longer],
        ["FloorMod", ids, run + 1],
        ["FloorMod", shifted, run],
    ]
    routing = part if ids.dtype == "int32" else ["Cast", part], {"num_partitions": len(tables)}
    kinds = ["DynamicPartition", *(f"DynamicPartition:{n}" for n in range(1, len(tables)))]
    places = [[kind, ["Range", 0, ["Size", ids], 1], *routing] for kind in kinds]
    rows = [
        ["GatherV2", t, [kind, row, *routing], 0] for t, kind in zip(tables, kinds, strict=True)
    ]
    return fits_pattern(stitched, ["ParallelDynamicStitch", *places, *rows])
