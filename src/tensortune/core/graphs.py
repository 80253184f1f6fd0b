"""Reachability and topological order in a directed graph that is given as a mapping."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import TypeVar

Vertex = TypeVar("Vertex", bound=Hashable)


def reachable(starts: Iterable[Vertex], edges: Mapping[Vertex, Iterable[Vertex]]) -> set[Vertex]:
    """Return `starts` and all that the edges lead to. A vertex that is not a key has no edges."""
    pending = list(starts)
    seen = set(pending)
    for vertex in pending:
        for other in edges.get(vertex, ()):
            if other not in seen:
                seen.add(other)
                pending.append(other)
    return seen


def reversed_edges(edges: Mapping[Vertex, Iterable[Vertex]]) -> dict[Vertex, list[Vertex]]:
    """Turn each edge around. The result has the same keys: edges to other vertices are dropped."""
    backwards: dict[Vertex, list[Vertex]] = {vertex: [] for vertex in edges}
    for vertex, others in edges.items():
        for other in others:
            if other in backwards:
                backwards[other].append(vertex)
    return backwards


def topological_order(predecessors: Mapping[Vertex, Iterable[Vertex]]) -> list[Vertex]:
    """Return the keys breadth first, each after those of its predecessors that are keys too.

    Unlike `graphlib`, this tolerates cycles: it leaves out the vertices in and behind them.
    """
    successors = reversed_edges(predecessors)
    waiting = Counter(other for others in successors.values() for other in others)
    order = [vertex for vertex in predecessors if not waiting[vertex]]
    for vertex in order:
        for other in successors[vertex]:
            waiting[other] -= 1
            if not waiting[other]:
                order.append(other)
    return order
