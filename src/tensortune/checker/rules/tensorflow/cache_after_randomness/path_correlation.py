"""Whether two sites run for the same call, given the tests around them."""

from collections.abc import Hashable, Iterator

from tensortune.checker.frontend.ir import Tag
from tensortune.checker.semantic.calls import argument_for, frames_into
from tensortune.checker.semantic.path_conditions import guards, is_ruled_out
from tensortune.checker.semantic.points_to.objects import Holds
from tensortune.checker.semantic.program import Value


def as_called(site: Value) -> list[Value]:
    """Return a site as each call of its function sees it or, failing that, as all do."""
    callers = site.body.callers or ()
    frames = [f for call in callers for f in frames_into(call, site.body)]
    return [frame.value(site.index) for frame in frames] or [site]


def may_run_together(inner: Value, outer: Value, other: Value) -> Holds:
    """Whether `other` runs together with `inner`, which is `outer` or is called by it."""
    own, theirs = _open_tests(outer), _open_tests(other)
    inside: set[tuple[Hashable, bool]] = set()
    for site in _way_out(inner, outer):
        inside |= _open_tests(site)
    if any((test, not holds) in theirs for test, holds in own | inside):
        return Holds.UNPROVEN
    # Within one function, either both run or one of them always does.
    is_nested = own <= theirs or (outer.body is other.body and theirs <= own)
    return Holds.MUST if is_nested and inside <= theirs else Holds.MAY


def _way_out(inner: Value, outer: Value) -> Iterator[Value]:
    while inner is not outer and inner.frame is not outer.frame:
        yield inner
        if inner.frame.entry is None:
            return
        inner = inner.frame.entry.call


def _open_tests(site: Value) -> set[tuple[Hashable, bool]]:
    """Leave out the tests that literals decide in the site's favour."""
    found = (guard for guard in guards(site) if not is_ruled_out(guard.test, not guard.holds))
    return {(_spelling(guard.test), guard.holds) for guard in found}


def _spelling(test: Value) -> Hashable:
    """Return a key that is equal for tests which are written alike."""
    if test.tag == Tag.PARAM and (argument := argument_for(test)) and argument.name:
        return _spelling(argument)
    if test.tag in (Tag.OP, Tag.CONST, Tag.ITEM):
        return test.label, *map(_spelling, test.operands)
    return test.name or test.merged
