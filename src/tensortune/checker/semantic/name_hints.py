"""The top of an expression, whose names hint at what a value means."""

from collections.abc import Callable, Iterable

from tensortune.checker.semantic.program import Value

EXPRESSION_LEVELS = 3
"""How much of an expression counts as its top."""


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
