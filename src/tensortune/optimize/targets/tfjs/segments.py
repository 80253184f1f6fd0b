"""Partition a network into nodes on TensorFlow.js's stock kernels, and segments on tuned ones."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import networkx

from tensortune.core.graphs import reversed_edges
from tensortune.graph.formats.tf.references import node_name, tensor_name
from tensortune.optimize.targets.tfjs.lowering.node import Untuned
from tensortune.optimize.targets.tfjs.lowering.table import lower_node
from tensortune.optimize.targets.tfjs.model_json import Weight
from tensortune.optimize.targets.tfjs.network import Network
from tensortune.optimize.targets.tfjs.operations import PRODUCTS, Operation

Tuned = Mapping[str, list[Operation]]
MOVES = ("view", "reshaping")
"""After a stock kernel, the stock ones do these for less."""


@dataclass(frozen=True)
class Segment:
    """A stretch of tuned nodes. No path leaves it and comes back, so it can run as one op."""

    operations: list[Operation]
    inputs: list[str]
    outputs: list[str]


def tuned_nodes(network: Network, derived: dict[str, Weight]) -> Tuned:
    """Lower the nodes that gain by it, and return their operations in topological order."""
    tuned: dict[str, list[Operation]] = {}
    for name in network.in_order():
        with suppress(Untuned):
            first, *others = lower_node(network, name, derived)
            is_move = first.kernel in MOVES and not others
            if not is_move or node_name(first.tensors[0]) in tuned:
                tuned[name] = [first, *others]
    linked = networkx.Graph({n: [s for s in _sources(o) if s in tuned] for n, o in tuned.items()})
    worthwhile = {
        name
        for names in networkx.connected_components(linked)
        if any(each.kernel in PRODUCTS for name in names for each in tuned[name])
        for name in names
    }
    return {name: operations for name, operations in tuned.items() if name in worthwhile}


def _sources(operations: list[Operation]) -> set[str]:
    read = {node_name(tensor) for each in operations for tensor in each.tensors}
    return read - {operations[0].node}


def needed_nodes(network: Network, tuned: Tuned) -> dict[str, set[str]]:
    """Return each live node's sources.

    A tuned node needs no constant, nor a shape to reshape to.
    """
    sources = {
        name: _sources(tuned[name]) if name in tuned else set(map(node_name, network.inputs(name)))
        for name in network.nodes
    }
    needed = network.needed(sources)
    return {name: sources[name] for name in network.nodes if name in needed}


def segments_of(network: Network, tuned: Tuned, joins: bool) -> list[Segment]:
    """Group the tuned nodes into segments. Without `joins`, each node is one."""
    needed = needed_nodes(network, tuned)
    stages: dict[str, int] = {}
    members: dict[object, list[str]] = defaultdict(list)
    for name in filter(needed.__contains__, network.in_order()):
        is_stock = name not in tuned
        after = (stages[source] + (is_stock and source in tuned) for source in needed[name])
        stages[name] = max(after, default=0)
        if not is_stock:
            members[stages[name] if joins else name].append(name)
    readers = reversed_edges(needed)
    segments = []
    for names in members.values():
        own, operations = set(names), [each for name in names for each in tuned[name]]
        inputs = (t for each in operations for t in each.tensors if node_name(t) not in own)
        outputs = [tensor_name(n) for n in names if n in network.outputs or set(readers[n]) - own]
        segments.append(Segment(operations, list(dict.fromkeys(inputs)), outputs))
    return segments
