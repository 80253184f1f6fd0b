"""Recognise work that is done once and then remembered."""

from tensortune.checker.knowledge.python import MEMOISING_WORDS
from tensortune.checker.model.calls import decorator_names
from tensortune.checker.model.containers import changes_in_place
from tensortune.checker.model.guards import EQUALITIES, Guard, alternatives, guards
from tensortune.checker.model.origins import constants
from tensortune.checker.model.program import Body, Value
from tensortune.checker.summary import OWN_STORE, Block, Tag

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
