"""Find a graph's feature columns, by what its operators compute and never by their names."""

from collections.abc import Iterator
from typing import Any

from tensortune.optimize.targets.tensorflow.feature_columns.column_ir import (
    Column,
    Dense,
    Numeric,
    Recovery,
    Sparse,
    sources,
)
from tensortune.optimize.targets.tensorflow.feature_columns.match.interpreter import interpret
from tensortune.optimize.targets.tensorflow.feature_columns.match.terms import Whole
from tensortune.optimize.targets.tensorflow.feature_columns.match.unmatched import leftovers
from tensortune.optimize.targets.tensorflow.ir.frozen_graph import (
    FrozenGraph,
    node_name,
    tensor_name,
)


def recover(flat: FrozenGraph) -> Recovery:
    meanings = interpret(flat)
    columns, kept = cut(flat, meanings)
    if all(isinstance(each, Numeric) for each in columns.values()):
        columns = {}  # Any idle reshaping looks like one, and there is nothing to fuse it with.
    return Recovery(columns, leftovers(flat, meanings, kept))


def cut(flat: FrozenGraph, meanings: dict[str, Any]) -> tuple[dict[str, Column], set[str]]:
    """Return the columns that the outputs need, and the nodes that are needed beside them."""
    nodes = {node.name: node for node in flat.graph.node}
    found, kept, pending = set(), set(), list(flat.outputs.values())
    for reference in pending:
        if isinstance(whole := meanings.get(tensor_name(reference)), Whole):
            found.add(tensor_name(reference))
            pending += _tensors(whole.column)
        elif (name := node_name(reference)) not in kept:
            kept.add(name)
            pending += nodes[name].input
    return {tensor: each.column for tensor, each in meanings.items() if tensor in found}, kept


def _tensors(column: Column) -> Iterator[str]:
    for source in sources(column):
        match source:
            case Dense(tensor):
                yield tensor
            case Sparse(indices, values, shape):
                yield from (indices, values, shape)
