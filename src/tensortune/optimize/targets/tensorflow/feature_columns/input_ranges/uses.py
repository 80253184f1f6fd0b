"""Gather what a graph does with each of its inputs and parsed features."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tensortune.graph.formats.tf.references import node_name
from tensortune.optimize.targets.tensorflow.feature_columns.column_ir import (
    Bounded,
    Dense,
    Embedding,
    Hashed,
    Indicator,
    Matches,
    Slots,
    Sparse,
    Vocabulary,
)
from tensortune.optimize.targets.tensorflow.feature_columns.match.interpreter import interpret
from tensortune.optimize.targets.tensorflow.feature_columns.match.matcher import cut
from tensortune.optimize.targets.tensorflow.feature_columns.match.origins import KEEPING, origins
from tensortune.optimize.targets.tensorflow.feature_columns.match.terms import (
    INTEGERS,
    Layout,
    Term,
    Values,
)
from tensortune.optimize.targets.tensorflow.ir.frozen_graph import FrozenGraph, Table
from tensortune.optimize.targets.tensorflow.ir.nodes import data_inputs

TAKE_ANYTHING = ("AsString", "LookupTableFindV2", "SparseCross", "Shape", "Size", "NotEqual")
"""They accept any integer, and give none that grows with it."""


@dataclass
class Use:
    """All that the graph does with one input or feature."""

    dtype: str = ""
    is_parsed_list: bool = False
    is_masked: bool = False
    """Whether a column drops its padding."""
    is_id: bool = False
    keys: list[Any] = field(default_factory=list)
    boundaries: set[float] = field(default_factory=set)
    counts: set[int] = field(default_factory=set)
    """Of the ids that it is used as, unchanged."""
    lookups: list[tuple[Slots, int]] = field(default_factory=list)
    """How it becomes an id, and the number of rows that this must stay below."""
    is_partitioned: bool = False
    weighs: set[str | None] = field(default_factory=set)
    other_readers: list[Any] = field(default_factory=list)
    """The meaning that is read, for each node that may reject or magnify a value."""


def uses(frozen: FrozenGraph, matches: Matches) -> dict[str, Use]:
    meanings, names = interpret(frozen), origins(frozen)
    found: dict[str | None, Use] = defaultdict(Use)
    for tensor, name in names.items():
        found[name].dtype = found[name].dtype or getattr(meanings.get(tensor), "dtype", "")
    for meaning in meanings.values():
        _note_term(meaning, names, found)
    for column in matches.columns.values():
        if isinstance(column, Embedding | Indicator):
            _note_column(column, frozen, names, found)
    kept = cut(frozen, meanings)[1]
    limits = _limits([node for node in frozen.graph.node if node.name in kept], meanings)
    for tensor, name in names.items():
        if tensor in limits:
            found[name].counts.add(limits[tensor])
    for node in frozen.graph.node:
        if node.name in kept and not _is_harmless(node, meanings):
            for tensor in data_inputs(node):
                found[names.get(tensor)].other_readers.append(meanings.get(tensor))
    return {name: use for name, use in found.items() if name is not None}


def _note_term(meaning: Any, names: dict[str, str], found: dict[str | None, Use]) -> None:
    """Record what one term shows of an input's use, which works for unmatched columns too."""

    def name(layout: Layout) -> str | None:
        return names.get(
            layout.key.inputs[0].tensor if isinstance(layout.key, Term) else layout.key
        )

    if isinstance(meaning, Values):
        use = found[name(meaning.layout)]
        use.is_masked, use.is_parsed_list = True, meaning.layout.origin == "parsed"
        if isinstance(meaning.slots, Bounded):
            use.counts.add(meaning.slots.buckets)
    match meaning:
        case Term("LookupTableFindV2", [Term(table=Table(keys, _)), Term(tensor=tensor), _]):
            found[names.get(tensor)].keys += keys.tolist()
        case Term("Bucketize", [Term(tensor=tensor), {"boundaries": boundaries}]):
            found[names.get(tensor)].boundaries |= set(boundaries)
        case Term("AsString" | "SparseCross:1", inputs):
            for each in inputs:
                found[names.get(getattr(each, "tensor", ""))].is_id = True
        case Term(
            "SparseReorder", [Term(_, [_, Term(_, [Values(ids), _]), _]), Values(weights), _]
        ):
            found[name(weights)].weighs.add(name(ids))
        case Values(ids, kind="GatherV2", inputs=[Values(weights), *_]) if ids.key != weights.key:
            found[name(weights)].weighs.add(name(ids))


def _note_column(
    column: Embedding | Indicator,
    frozen: FrozenGraph,
    names: dict[str, str],
    found: dict[str | None, Use],
) -> None:
    ids = column.ids
    source = ids.of if isinstance(ids, Hashed | Bounded | Vocabulary) else ids
    if not isinstance(source, Dense | Sparse):
        return
    use = found[names.get(source.tensor if isinstance(source, Dense) else source.values)]
    use.is_id = True
    if isinstance(column, Embedding):
        count = sum(len(frozen.weights[part]) for part in column.table)
        use.lookups.append((ids, count))
        use.is_partitioned |= len(column.table) > 1
    else:
        count = column.depth
    if ids is source:
        use.counts.add(count)


def _limits(nodes: list[Any], meanings: dict[str, Any]) -> dict[str, int]:
    """For each tensor, return the length of the shortest table that its integers go on to index."""
    limits: dict[str, int] = {}
    by_node: dict[str, int] = {}
    for node in reversed(nodes):
        inputs = data_inputs(node)
        table = getattr(meanings.get(inputs[0]), "table", None) if inputs else None
        if isinstance(table, np.ndarray) and node.op.startswith(("Gather", "SparseSegment")):
            inputs, limit = inputs[1:2], len(table)
        elif node.name in by_node and node.op not in TAKE_ANYTHING:
            limit = by_node[node.name]
        else:
            continue
        for tensor in inputs:
            if getattr(meanings.get(tensor), "dtype", None) in INTEGERS:
                producer = node_name(tensor)
                limits[tensor] = min(limit, limits.get(tensor, limit))
                by_node[producer] = min(limit, by_node.get(producer, limit))
    return limits


def _is_harmless(node: Any, meanings: dict[str, Any]) -> bool:
    if node.op == "Cast":
        return getattr(meanings[f"{node.name}:0"], "dtype", None) == "int64"
    if node.op == "GatherNd":
        return isinstance(meanings[f"{node.name}:0"], Values)
    return node.op in (*KEEPING, *TAKE_ANYTHING)
