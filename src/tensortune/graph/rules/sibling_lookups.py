"""Embedding lookups in an exported graph do not wait for each other, and could be one.

Each lookup comes with nodes that prepare its ids and combine its rows: about 70 for one of
TensorFlow's hashed feature columns. Stack the tables, add each table's offset to its ids, and look
them all up at once. Tables of different widths need padding, or one lookup for each width. No
runtime does that itself.

The finding lists the lookups. Its cost is that of all the nodes that serve only one of them.

## Levels

- **Warning:** there are four or more, and they take a twentieth of the time, or a quarter of the
  working nodes.
- **Note:** there are fewer, as with a text model's token and segment embeddings, or they are cheap.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from tensortune.core.quantities import counted
from tensortune.core.results.check import Level
from tensortune.graph.analyses.edges import Adjacency, Edges
from tensortune.graph.analyses.structure import Structure, is_compute
from tensortune.graph.ir import PRODUCTS, Node, Role
from tensortune.graph.rules.rule import Found, Rule, Subject

MIN_FOR_WARNING = 4
MIN_TIME, MIN_NODES = 0.05, 0.25


def find(subject: Subject) -> Iterator[Found]:
    structure, costs = subject.structure, subject.costs
    working = sum(map(is_compute, structure.live))
    for edges in structure.edges.values():
        for lookups in _siblings(structure, edges):
            serving = _serving(lookups, structure, edges)
            is_costly = len(serving) >= MIN_NODES * working or (
                costs.share(serving) >= MIN_TIME and not costs.is_partial
            )
            is_warning = len(lookups) >= MIN_FOR_WARNING and is_costly
            message = (
                f"{len(lookups):,} embedding lookups could be one. They take "
                f"{counted(len(serving), 'node')} and {subject.cost(serving)}. "
                f"{structure.model.runtime.name} does not merge them."
            )
            level = Level.WARNING if is_warning else Level.NOTE
            yield Found(level, message, lookups, share=costs.share(serving))


def _siblings(structure: Structure, edges: Edges) -> Iterator[list[Node]]:
    """Yield, by their type, the lookups that have no other before them.

    Later ones may need these; and the results of each layer's own would have to be held for long.
    """
    is_behind: dict[Node, bool] = {}
    groups = defaultdict(list)
    for node in edges.order:
        is_behind[node] = any(map(is_behind.__getitem__, edges.predecessors[node]))
        if lookup := _lookup_in(node, structure):
            if not is_behind[node]:
                groups[lookup.outputs[0].dtype].append(node)
            is_behind[node] = True
    return (group for group in groups.values() if len(group) > 1)


def _lookup_in(node: Node, structure: Structure) -> Node | None:
    """PyTorch exports an `EmbeddingBag` to ONNX as a loop around one lookup."""
    inner = list(structure.within(node)) if node.role is Role.LOOP else [node]
    lookups = list(filter(structure.looks_up_embeddings, inner))
    is_only_one = len(lookups) == 1 and not any(each.role in PRODUCTS for each in inner)
    return lookups[0] if is_only_one else None


def _serving(lookups: list[Node], structure: Structure, edges: Edges) -> list[Node]:
    """Return the working nodes before or behind exactly one lookup, as far as the next product."""
    before = _with_one(lookups, reversed(edges.order), edges.successors)
    behind = _with_one(lookups, edges.order, edges.predecessors)
    owned = (node for node in edges.order if node in before or node in behind)
    return [inner for node in owned for inner in structure.within(node) if is_compute(inner)]


def _with_one(lookups: list[Node], order: Iterable[Node], neighbours: Adjacency) -> set[Node]:
    owners: dict[Node, Node | None] = {lookup: lookup for lookup in lookups}
    for node in order:
        found = {owners[other] for other in neighbours[node] if other in owners}
        if found and node not in owners:
            owners[node] = found.pop() if len(found) == 1 and node.role not in PRODUCTS else None
    return {node for node, owner in owners.items() if owner}


RULE = Rule("TT605", "sibling-lookups", __doc__, find)
