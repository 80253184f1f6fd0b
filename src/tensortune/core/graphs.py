"""Reachability and topological order in a directed graph."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import TypeVar

Vertex = TypeVar("Vertex", bound=Hashable)


def breadth_first(
    starts: Iterable[Vertex], successors: Callable[[Vertex], Iterable[Vertex]]
) -> Iterator[Vertex]:
    """Yield each vertex once, nearest first. Successors are asked for only when more is wanted."""
    pending = list(dict.fromkeys(starts))
    seen = set(pending)
    for vertex in pending:
        yield vertex
        for other in successors(vertex):
            if other not in seen:
                seen.add(other)
                pending.append(other)


def reachable(starts: Iterable[Vertex], edges: Mapping[Vertex, Iterable[Vertex]]) -> set[Vertex]:
    """Return `starts` and all that the edges lead to. A vertex that is not a key has no edges."""
    return set(breadth_first(starts, lambda vertex: edges.get(vertex, ())))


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
