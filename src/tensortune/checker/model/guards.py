"""The tests that a site runs under."""

import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from tensortune.checker.model.calls import argument_for
from tensortune.checker.model.lengths import FEW
from tensortune.checker.model.names import assigned, home
from tensortune.checker.model.program import Value
from tensortune.checker.summary import Block, Tag

EQUALITIES: dict[str, Callable[[Any, Any], bool]] = {
    **dict.fromkeys(("==", "is"), operator.eq),
    **dict.fromkeys(("!=", "is not"), operator.ne),
}
ENVIRONMENT_WORDS = ("version", "eager", "hasattr", "tf1", "tf2", "tf_1", "tf_2")


class Guard(NamedTuple):
    test: Value
    holds: bool
    """Whether the site runs when the test is true."""


def guards(site: Value, first: int = 0) -> Iterator[Guard]:
    """Yield the conditions in the site's own body, of the branches that start at `first` or later."""
    for _, region in site.regions():
        if region.first >= first and region.kind in (Block.THEN, Block.ELSE):
            yield from _conditions(site.frame.value(region.control), region.kind == Block.THEN)


def _conditions(test: Value, holds: bool) -> Iterator[Guard]:
    if test.is_op("not"):
        yield from _conditions(test.operand(0), not holds)
    elif test.is_op("and" if holds else "or"):
        for part in test.operands:
            yield from _conditions(part, holds)
    else:
        yield Guard(test, holds)


def alternatives(guard: Guard) -> list[Guard]:
    """Split a condition of which one part is enough."""
    if guard.test.is_op("or" if guard.holds else "and"):
        return [g for part in guard.test.operands for g in _conditions(part, guard.holds)]
    return [guard]


def equated(guard: Guard) -> list[Value]:
    """Return what a guard requires to be one of a few values. A remainder comes round again."""
    test, holds = guard
    sides = test.operands if test.is_op("==" if holds else "!=") else []
    if test.is_op("in" if holds else "not in"):
        listed = test.operand(1)
        sides = test.operands[:1] if listed.tag == Tag.DISPLAY and len(listed.inputs) < FEW else []
    periodic = any(
        s.is_op("%") or (s.tag == Tag.CALL and s.operand(0).name == "mod") for s in sides
    )
    return [] if periodic else sides


def _literal(value: Value | None) -> Value | None:
    """Return the literal that a value is, as written or as this very call passes it."""
    while value and value.tag != Tag.CONST:
        if value.tag == Tag.FREE:
            bound = assigned(home(value.frame, value.label), value.label)
            value = bound[0] if len(bound) == 1 and bound[0].tag != Tag.FREE else None
        else:
            value = argument_for(value) if value.tag == Tag.PARAM else None
    return value


def never_holds(guard: Guard) -> bool:
    """Whether literals decide the test against the site."""
    test, holds = guard
    if test.tag == Tag.OP and test.label in EQUALITIES:
        left, right = _literal(test.operand(0)), _literal(test.operand(1))
        return bool(left and right and EQUALITIES[test.label](left.label, right.label) != holds)
    known = _literal(test)
    return known is not None and bool(known.label) != holds


def _is_impossible(conditions: Iterable[Guard]) -> bool:
    return any(all(map(never_holds, alternatives(guard))) for guard in conditions)


def is_ruled_out(test: Value, outcome: bool) -> bool:
    return _is_impossible(_conditions(test, outcome))


def is_skipped(site: Value) -> bool:
    """Whether literals rule out the site within its own frame."""
    return _is_impossible(guards(site))


def is_dead(site: Value) -> bool:
    """Whether literals rule out the site, or one of the calls that led to its frame."""
    while not is_skipped(site):
        if site.frame.entry is None:
            return False
        site = site.frame.entry.call
    return True


def tests_environment(test: Value, depth: int = 3) -> bool:
    """Whether a test asks which framework version or mode is in use."""
    name = (test.name or "").lower()
    if any(word in name for word in ENVIRONMENT_WORDS):
        return True
    return bool(depth) and any(tests_environment(part, depth - 1) for part in test.operands)
