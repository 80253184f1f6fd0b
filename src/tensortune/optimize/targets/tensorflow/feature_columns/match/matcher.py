"""Find a graph's feature columns, by what its operators compute and never by their names."""

from typing import Any

from tensortune.graph.formats.tf.references import node_name, tensor_name
from tensortune.optimize.targets.tensorflow.feature_columns.column_ir import (
    Column,
    Matches,
    Numeric,
    sources,
    tensors_of,
)
from tensortune.optimize.targets.tensorflow.feature_columns.match.interpreter import interpret
from tensortune.optimize.targets.tensorflow.feature_columns.match.terms import Whole
from tensortune.optimize.targets.tensorflow.feature_columns.match.unmatched import explain_unmatched
from tensortune.optimize.targets.tensorflow.ir.frozen_graph import FrozenGraph


def match_columns(frozen: FrozenGraph) -> Matches:
    """Return the columns that can be fused, and sentences on the lookups that cannot."""
    meanings = interpret(frozen)
    columns, kept = cut(frozen, meanings)
    if all(isinstance(each, Numeric) for each in columns.values()):
        columns = {}  # Any idle reshaping looks like one, and there is nothing to fuse it with.
    return Matches(columns, explain_unmatched(frozen, meanings, kept))


def cut(frozen: FrozenGraph, meanings: dict[str, Any]) -> tuple[dict[str, Column], set[str]]:
    """Return the columns that the outputs need, and the nodes that are needed beside them."""
    nodes = {node.name: node for node in frozen.graph.node}
    found, kept, pending = set(), set(), list(frozen.outputs.values())
    for reference in pending:
        if isinstance(whole := meanings.get(tensor_name(reference)), Whole):
            found.add(tensor_name(reference))
            pending += [t for source in sources(whole.column) for t in tensors_of(source)]
        elif (name := node_name(reference)) not in kept:
            kept.add(name)
            pending += nodes[name].input
    return {tensor: each.column for tensor, each in meanings.items() if tensor in found}, kept
