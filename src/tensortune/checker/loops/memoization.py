"""Recognise work in the user's code that is done once and then cached."""

from collections.abc import Iterator
from typing import NamedTuple

from tensortune.checker.frontend.ir import Block, Tag
from tensortune.checker.semantic.calls import decorator_names
from tensortune.checker.semantic.containers import changes_in_place
from tensortune.checker.semantic.mutation import (
    alterations_by_name,
    altering_calls,
    attribute_rebinders,
)
from tensortune.checker.semantic.path_conditions import EQUALITIES, Guard, alternatives, guards
from tensortune.checker.semantic.points_to.objects import constants
from tensortune.checker.semantic.program import Body, Value
from tensortune.checker.semantic.reachability import bodies_within, project_calls
from tensortune.checker.semantic.stdlib import MEMOIZING_WORDS

LOOKUP_ERRORS = ("KeyError", "AttributeError", "NameError")


class CacheGuard(NamedTuple):
    """The cache that a first-time test looks at, such as `models` in `if key not in models`."""

    place: Value
    key: Value | None = None
    """The work is done once for each value of this."""


def is_memoized(function: Body) -> bool:
    """Whether a decorator is named like a cache.

    @functools.lru_cache
    def load_model(): ...
    """
    names = decorator_names(function)
    return any(word in name.lower() for name in names for word in MEMOIZING_WORDS)


def follows_failed_lookup(site: Value) -> bool:
    """Whether a site runs only after a lookup has failed.

    try: model = models[name]
    except KeyError: model = models[name] = load(name)
    """
    handlers = (region for _, region in site.regions() if region.kind == Block.HANDLER)
    return any(site.frame.value(handler.control).name in LOOKUP_ERRORS for handler in handlers)


def may_run_once(site: Value) -> bool:
    """Whether the site may be one that runs only while something that it provides is missing.

    if self.model is None:
        self.model = load()
    """
    parts = (part for guard in guards(site) for part in alternatives(guard))
    return follows_failed_lookup(site) or any(map(cache_guard_of, parts))


def cache_guard_of(guard: Guard) -> CacheGuard | None:
    """Return the cache that a guard tests, if the code that it guards goes on to make it false.

    if key not in models: models[key] = load(key)
    if len(pool) < size: pool.append(load())
    if is_first: is_first = False
    """
    test, holds = guard
    if test.is_op("in", "not in"):
        key, container = test.operands[:2]
        is_missing = (test.symbol == "not in") == holds
        return CacheGuard(container, key) if is_missing and _gets_filled(container) else None
    if test.is_op("<", "<=", ">", ">="):
        is_less = test.is_op("<", "<=") == holds
        size, needed = (test.left, test.right) if is_less else (test.right, test.left)
        grows = needed.tag != Tag.CONST and _is_len(size) and _gets_filled(size.argument(0))
        return CacheGuard(size.argument(0), needed) if grows else None
    if test.tag == Tag.OP and test.symbol in EQUALITIES:
        return _compared(test.left, test.right, are_equal=test.is_op("==", "is") == holds)
    if holds:
        return CacheGuard(test) if _gets_cleared(test) else None
    return _if_missing(test) or (CacheGuard(test) if _gets_filled(test) else None)


def _compared(subject: Value, other: Value, *, are_equal: bool) -> CacheGuard | None:
    """Return the cache behind `x is None`, `len(x) == 0` or `last != current`."""
    if other.tag != Tag.CONST:
        pairs = () if are_equal else ((subject, other), (other, subject))
        return next((CacheGuard(*pair) for pair in pairs if _is_set_to(*pair)), None)
    if are_equal and _is_len(subject):
        return CacheGuard(subject.argument(0)) if _gets_filled(subject.argument(0)) else None
    is_unset = other.literal is None or other.literal is False
    return _if_missing(subject) if are_equal and is_unset else None


def _if_missing(subject: Value) -> CacheGuard | None:
    """Return the cache behind a value that is tested for being unset, such as `cache.get(key)`."""
    if subject.tag == Tag.ITEM or (subject.method == "get" and len(subject.inputs) > 1):
        container = subject.receiver if subject.method else subject.base
        return CacheGuard(container, subject.argument(0)) if _gets_filled(container) else None
    if subject.tag == Tag.CALL and subject.callee.name in ("hasattr", "getattr"):
        name = subject.argument(1) if len(subject.inputs) > 2 else subject
        is_set = name.tag != Tag.CONST or any(_stores(subject, str(name.literal), Tag.STORE_ATTR))
        return CacheGuard(subject) if is_set or subject.frame.named("setattr", Tag.FREE) else None
    if subject.tag == Tag.LOOP_PHI:
        return CacheGuard(subject) if _is_latch(subject) else None
    return CacheGuard(subject) if any(_stores_to(subject)) else None


def _is_len(value: Value) -> bool:
    return value.tag == Tag.CALL and value.callee.name == "len" and len(value.inputs) == 2


def _is_latch(carried: Value) -> bool:
    """Whether a local starts as `None` or a flag, and one branch alone decides when it is set."""
    if not carried.inputs or sum(reader.tag == Tag.PHI for reader in carried.readers) > 1:
        return False
    return constants(carried.initial) == [None] or constants(carried) is not None


def _is_set_to(memory: Value, value: Value) -> bool:
    """Whether a variable keeps the last value, so that work is redone only after a change.

    if size != self.size:
        self.size = size
    """
    if memory.tag == Tag.LOOP_PHI:
        kept = [part for end in memory.updates for part in (end, *end.operands)]
    else:
        kept = [store.stored for store in _stores_to(memory)]
    return any(k is value or (k.name is not None and k.name == value.name) for k in kept)


def _gets_cleared(flag: Value) -> bool:
    if flag.tag == Tag.LOOP_PHI:
        return _is_latch(flag) and constants(flag.initial) == [True]
    stored = [store.stored for store in _stores_to(flag)]
    return bool(stored) and all(each.tag == Tag.CONST and each.literal is False for each in stored)


def _stores_to(read: Value) -> Iterator[Value]:
    if read.tag in (Tag.ATTR, Tag.FREE):
        tag = Tag.STORE_ATTR if read.tag == Tag.ATTR else Tag.STORE_NAME
        yield from _stores(read, read.identifier, tag)


def _stores(test: Value, name: str, tag: int) -> Iterator[Value]:
    """Yield the stores to a name in the test's own body, or else in the helpers that follow it."""
    own = test.frame.named(name, tag)
    yield from own
    setters = [] if own else attribute_rebinders(test.body.file.group, name)
    if setters:
        files = {test.body.file, *(body.file for body in setters)}
        helpers = bodies_within(files, project_calls(test.frame, test.index))
        yield from (s for body in setters if body in helpers for s in body.frame.named(name, tag))


def _gets_filled(container: Value) -> bool:
    if container.method == "keys":
        container = container.receiver
    if container.tag == Tag.CALL and "get_collection" in (container.callee.name or ""):
        return True
    if container.tag in (Tag.ATTR, Tag.FREE):
        elsewhere = alterations_by_name(container.body.file, container.identifier, container.tag)
        return container.identifier == "__dict__" or bool(elsewhere)
    return bool(changes_in_place(container) or altering_calls(container))
