"""For `--node`: what a node depends on, what depends on it, and what is independent of it."""

from collections.abc import Iterable

from tensortune.core.errors import UsageError, did_you_mean
from tensortune.core.graphs import reachable, reversed_edges
from tensortune.core.results.graph import Dependencies
from tensortune.graph.analyses.edges import Adjacency
from tensortune.graph.analyses.structure import Structure
from tensortune.graph.ir import Node


def dependencies(structure: Structure, name: str) -> Dependencies:
    """Classify all nodes by their relation to the named one.

    A branch or a loop starts and ends as a whole: what lies in it counts as it does.
    """
    named = {node.name: node for node in structure.nodes}
    if name not in named:
        alike = [each for each in named if name.casefold() in each.casefold()]
        hint = f" Did you mean {min(alike, key=len)}?" if alike else did_you_mean(name, named)
        raise UsageError(f"--node: the model has no node named {name}.{hint}")
    node, needs = named[name], structure.needs
    around = structure.around(node)
    related = {*around, *structure.within(node)}

    def beyond(neighbours: Adjacency) -> set[Node]:
        """Return what the edges lead to, without the nodes around and within this one.

        A back edge may lead to the branch around the node, and so to its other side.
        """
        found = reachable((other for each in around for other in neighbours[each]), neighbours)
        return {inner for each in found for inner in structure.within(each)} - related

    needed, dependents = beyond(needs), beyond(_users_in_one_graph(structure))

    def indices(nodes: Iterable[Node]) -> tuple[int, ...]:
        return tuple(sorted(structure.index[each] for each in set(nodes)))

    return Dependencies(
        structure.index[node],
        direct=indices(needs[node]),
        indirect=indices(needed.difference(needs[node])),
        dependents=indices(dependents),
        independent=indices(set(structure.nodes) - needed - dependents - related),
    )


def _users_in_one_graph(structure: Structure) -> dict[Node, list[Node]]:
    graph_of = structure.graph_of
    return {
        node: [user for user in users if graph_of[user] is graph_of[node]]
        for node, users in reversed_edges(structure.needs).items()
    }
