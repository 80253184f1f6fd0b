"""Tell the nodes that serve a signature from those that save, initialise, train or serve others."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from tensortune.core.graphs import reachable
from tensortune.graph.formats.tf.inliner import PLACEHOLDERS
from tensortune.graph.formats.tf.references import node_name, split
from tensortune.graph.formats.tf.roles import effect_of
from tensortune.graph.ir import Effect

GRADIENTS = re.compile(r"(^|/)gradients(_\d+)?/")


def served_nodes(
    nodes: Sequence[Any], fed: Collection[str], fetched: Iterable[str], others: Iterable[str]
) -> list[Any]:
    """Keep what the outputs need, and what hangs off it with no use at all.

    `others` are the tensors and nodes that the model names for any other purpose.
    """
    cut = set(map(split, fed))
    needs: dict[str, list[str]] = defaultdict(list)
    behind = defaultdict(list)
    for node in nodes:
        for part in map(split, node.input):
            if part not in cut:
                needs[node.name].append(part[0])
            behind[part[0]].append(node.name)
    placeholders = {node.name for node in nodes if node.op in PLACEHOLDERS}
    inputs = {name for name, _, _ in cut}
    outputs = {part[0] for part in map(split, fetched) if part not in cut}
    served = reachable(outputs, needs) | (inputs & placeholders)
    purposes = {node_name(name) for name in others} | placeholders | inputs
    purposes.update(
        node.name
        for node in nodes
        if effect_of(node.op) is Effect.WRITES or GRADIENTS.search(node.name)
    )
    setup, varying = reachable(purposes, needs) - served, reachable(inputs, behind)
    # What follows from a loss or from labels is part of training, even if nothing uses it.
    training = reachable((setup & (varying | placeholders)) - inputs, behind)
    kept = served | reachable(varying - setup - training, needs)
    return [node for node in nodes if node.name in kept]
