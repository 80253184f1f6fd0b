"""Say which lookups look like columns but stay as they are, and why."""

from collections import defaultdict
from typing import Any

from tensortune.core.quantities import counted, listed
from tensortune.graph.formats.tf.references import node_name
from tensortune.optimize.targets.tensorflow.feature_columns.match.column_rules import COMBINERS
from tensortune.optimize.targets.tensorflow.feature_columns.match.origins import origins
from tensortune.optimize.targets.tensorflow.feature_columns.match.terms import Values
from tensortune.optimize.targets.tensorflow.ir.frozen_graph import FrozenGraph, output_shape
from tensortune.optimize.targets.tensorflow.ir.nodes import PARSERS, data_inputs

MAX_NODES = 400
"""Of one column, with a table in many parts."""
SPARSE = ("Where", "SparseFillEmptyRows", "SparseCross", *PARSERS)
ENDS = {
    **dict.fromkeys((*COMBINERS, "SegmentSum"), ("embedding lookup", "")),
    "OneHot": ("one-hot lookup", "SparseToDense Bucketize"),
    "ScatterNd": ("one-hot lookup", "SparseSlice"),
}
"""What each is called, and what must come just before it, if anything."""


def explain_unmatched(frozen: FrozenGraph, meanings: dict[str, Any], kept: set[str]) -> list[str]:
    """Return one sentence for each kind of lookup and reason, among the `kept` nodes."""
    nodes = {node.name: node for node in frozen.graph.node}
    names = origins(frozen)
    groups = defaultdict(list)
    for node in frozen.graph.node:
        if node.name not in kept or node.op not in ENDS:
            continue
        noun, leads = ENDS[node.op]
        behind = _behind(node, nodes)
        read = [each for near in behind for each in data_inputs(near)]
        if leads:
            first = nodes[node_name(node.input[0])]
            first = nodes[node_name(first.input[0])] if first.op == "Cast" else first
            is_lookup = first.op in leads.split()
        else:
            is_sparse = any(near.op in SPARSE for near in behind)
            is_lookup = is_sparse and any(near.name in frozen.weights for near in behind)
        if is_lookup:
            named = [each for each in read if each in names]
            ids = [x for x in named if getattr(meanings.get(x), "dtype", "") != "float32"]
            name = names[(ids or named)[0]] if named else node.name
            groups[noun, _reason(behind, meanings)].append(name)
    return [
        f"Did not fuse {counted(len(found), noun)} {reason}: {listed(sorted(set(found)))}."
        for (noun, reason), found in groups.items()
    ]


def _behind(end: Any, nodes: dict[str, Any]) -> list[Any]:
    """Return a node and up to `MAX_NODES` of its ancestors, nearest first."""
    found, seen = [end], {end.name}
    for node in found:
        for name in map(node_name, node.input):
            if name not in seen and len(found) < MAX_NODES:
                seen.add(name)
                found.append(nodes[name])
    return found


def _reason(behind: list[Any], meanings: dict[str, Any]) -> str:
    ops = {node.op for node in behind}
    read = (meanings.get(each) for node in behind for each in data_inputs(node))
    values = [each for each in read if isinstance(each, Values)]
    embeds = behind[0].op not in ("OneHot", "ScatterNd")
    if any(node.op == "Where" and (output_shape(node) or (0, 0))[1] == 3 for node in behind):
        return "on input of rank 3"
    if embeds and "SparseFillEmptyRows" not in ops:
        return "with no handling of empty rows"
    if embeds and {"Maximum", "Sum"} <= ops and ops & {"Sqrt", "Rsqrt"}:
        return "with max_norm"
    if "SparseCross" in ops and any(each.dtype == "float32" for each in values):
        return "with weights for crossed ids"
    fills = [meanings.get(data_inputs(x)[3]) for x in behind if x.op == "SparseFillEmptyRows"]
    if any(isinstance(each, int) and each for each in fills):
        return "with a default id for empty rows"
    return "of an unknown pattern"
