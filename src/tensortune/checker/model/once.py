"""Recognise work that is done once and then remembered."""

from tensortune.checker.knowledge.python import MEMOISING_WORDS
from tensortune.checker.model.calls import decorator_names
from tensortune.checker.model.containers import changes_in_place
from tensortune.checker.model.guards import EQUALITIES, Guard, alternatives, guards
from tensortune.checker.model.origins import constants
from tensortune.checker.model.program import Body, Value
from tensortune.checker.model.writes import alterations_by_name, altering_calls, attribute_rebinders
from tensortune.checker.summary import Block, Tag

MOST_SETTERS = 20
LOOKUP_ERRORS = ("KeyError", "AttributeError", "NameError")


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
    if test.is_op("<", "<=", ">", ">="):
        size = test.operand(0 if test.is_op("<", "<=") == holds else 1)
        return _is_len(size) and _gets_filled(size.operand(1))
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
    stored = [store.operand(-1) for store in _later_stores(flag)]
    return bool(stored) and all(value.tag == Tag.CONST and value.label is False for value in stored)


def _gets_set(subject: Value) -> bool:
    if subject.tag == Tag.CALL:
        return subject.method == "get" or subject.operand(0).name in ("hasattr", "getattr")
    if subject.tag == Tag.ITEM:
        return _gets_filled(subject.operand(0))
    if subject.tag == Tag.CARRIED:
        return bool(subject.inputs) and _is_flag(subject)
    return bool(_later_stores(subject))


def _later_stores(read: Value) -> list[Value]:
    """Return the stores to an attribute or outer variable: in the same body, or else anywhere."""
    if read.tag not in (Tag.ATTR, Tag.FREE):
        return []
    tag = Tag.STORE_ATTR if read.tag == Tag.ATTR else Tag.STORE_NAME
    bodies = attribute_rebinders(read.body.file.group, read.label)[:MOST_SETTERS]
    return read.frame.named(read.label, tag) or [
        store for body in bodies for store in body.frame.named(read.label, tag)
    ]


def _gets_filled(container: Value) -> bool:
    if container.method == "keys":
        container = container.receiver
    if container.tag == Tag.CALL and "get_collection" in (container.operand(0).name or ""):
        return True
    if container.tag in (Tag.ATTR, Tag.FREE):
        elsewhere = alterations_by_name(container.body.file, container.label, container.tag)
        return container.label == "__dict__" or bool(elsewhere)
    return bool(changes_in_place(container) or altering_calls(container))
