"""Generic walks: breadth first over a graph, and over the top of an expression."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

from tensortune.checker.semantic.program import Value

Node = TypeVar("Node", bound=Hashable)
EXPRESSION_LEVELS = 3
"""How much of an expression counts as its top."""


def reachable(starts: Iterable[Node], edges: Callable[[Node], Iterable[Node]]) -> Iterator[Node]:
    """Yield each node once, nearest first. Its edges are asked for only when more is wanted."""
    pending = list(dict.fromkeys(starts))
    seen = set(pending)
    for node in pending:
        yield node
        for following in edges(node):
            if following not in seen:
                seen.add(following)
                pending.append(following)


def expression_of(value: Value, parts: Callable[[Value], Iterable[Value]]) -> list[Value]:
    """Return the terms whose names are taken as a hint of what a value means.

    The IR keeps no local names, so the whole tree would be all that the value was ever computed
    from. Only its top says what the author had in mind.
    """
    found, level = [value], [value]
    for _ in range(EXPRESSION_LEVELS):
        level = list(dict.fromkeys(part for term in level for part in parts(term)))
        found += level
    return found
