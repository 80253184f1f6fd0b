"""The tests that a site runs under."""

import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from tensortune.checker.knowledge.python import MEMOISING_WORDS
from tensortune.checker.model.calls import argument_for, decorator_names
from tensortune.checker.model.containers import changes_in_place
from tensortune.checker.model.lengths import FEW
from tensortune.checker.model.names import assigned, home
from tensortune.checker.model.origins import constants
from tensortune.checker.model.program import Body, Value
from tensortune.checker.summary import OWN_STORE, Block, Tag

EQUALITIES: dict[str, Callable[[Any, Any], bool]] = {
    **dict.fromkeys(("==", "is"), operator.eq),
    **dict.fromkeys(("!=", "is not"), operator.ne),
}
ENVIRONMENT_WORDS = ("version", "eager", "hasattr", "tf1", "tf2", "tf_1", "tf_2")
LOOKUP_ERRORS = ("KeyError", "AttributeError", "NameError")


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


def is_memoised(function: Body) -> bool:
    return any(
        word in name.lower() for name in decorator_names(function) for word in MEMOISING_WORDS
    )


def runs_once(site: Value, first: int = 0) -> bool:
    """Whether the site runs only while something that its code then sets is missing."""
    for _, region in site.regions():
        if region.kind == Block.HANDLER and site.frame.value(region.control).name in LOOKUP_ERRORS:
            return True
    return any(
        any(_is_first_time(part) for part in alternatives(guard)) for guard in guards(site, first)
    )


def _is_first_time(guard: Guard) -> bool:
    test, holds = guard
    if test.is_op("in", "not in"):
        return (test.label == "not in") == holds and _gets_filled(test.operand(1))
    if test.tag == Tag.OP and test.label in EQUALITIES:
        subject, other = test.operand(0), test.operand(1)
        if EQUALITIES[test.label](0, 1) == holds and other.tag != Tag.CONST:
            return _is_set_to(subject, other) or _is_set_to(other, subject)
        if other.tag != Tag.CONST or (other.label not in (None, False) and not _is_len(subject)):
            return False
        is_missing = EQUALITIES[test.label](0, 0) == holds
        if _is_len(subject):
            return is_missing and _gets_filled(subject.operand(1))
        return is_missing and type(other.label) is not int and _gets_set(subject)
    if holds:
        return _gets_cleared(test)
    if test.tag == Tag.CARRIED:
        return _is_flag(test) or _gets_filled(test)
    return _gets_set(test) or _gets_filled(test)


def _is_set_to(memory: Value, value: Value) -> bool:
    """Whether it remembers the last value, so that work is redone only after a change."""
    if memory.tag == Tag.CARRIED:
        kept = [v for end in memory.operands[1:] for v in (end, *end.operands)]
    elif memory.tag in (Tag.ATTR, Tag.FREE):
        kept = [
            s.operand(-1) for s in memory.frame.named(memory.label, Tag.STORE_ATTR, Tag.STORE_NAME)
        ]
    else:
        return False
    return any(
        k is value or (k.tag == value.tag == Tag.ATTR and k.label == value.label) for k in kept
    )


def _is_len(value: Value) -> bool:
    return value.tag == Tag.CALL and value.operand(0).name == "len" and len(value.inputs) == 2


def _is_flag(carried: Value) -> bool:
    """Whether it starts as `None`, or only ever takes literals."""
    return constants(carried.operand(0)) == [None] or constants(carried) is not None


def _gets_cleared(flag: Value) -> bool:
    if flag.tag == Tag.CARRIED:
        return constants(flag) is not None and constants(flag.operand(0)) == [True]
    if flag.tag not in (Tag.ATTR, Tag.FREE):
        return False
    stores = flag.frame.named(flag.label, Tag.STORE_ATTR, Tag.STORE_NAME)
    return any(s.index > flag.index and constants(s.operand(-1)) == [False] for s in stores)


def _gets_set(subject: Value) -> bool:
    if subject.tag == Tag.CALL:
        return subject.method == "get" or subject.operand(0).name in ("hasattr", "getattr")
    if subject.tag == Tag.ITEM:
        return _gets_filled(subject.operand(0))
    if subject.tag == Tag.CARRIED:
        return bool(subject.inputs) and _is_flag(subject)
    if subject.tag not in (Tag.ATTR, Tag.FREE):
        return False
    if subject.frame.named(subject.label, Tag.STORE_ATTR, Tag.STORE_NAME):
        return True
    setters = subject.body.file.mentioning(OWN_STORE + subject.label)
    return subject.tag == Tag.ATTR and any(
        body.owner and body.name != "__init__" for body in setters
    )


def _gets_filled(container: Value) -> bool:
    if container.method == "keys":
        container = container.receiver
    same = [container]
    if container.tag in (Tag.ATTR, Tag.FREE):
        same = container.frame.named(container.label, container.tag)
    if container.tag == Tag.CALL and "get_collection" in (container.operand(0).name or ""):
        return True
    return container.name == "__dict__" or any(map(changes_in_place, same))
