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
    """Whether `other` runs together with `inner`, which is `outer` or is called by it.

    These never do:

        if training: data = data.shuffle(100)
        if not training: data = data.cache()
    """
    own, theirs = _open_tests(outer), _open_tests(other)
    inside = {test for site in _way_out(inner, outer) for test in _open_tests(site)}
    if any((test, not holds) in theirs for test, holds in own | inside):
        return Holds.UNPROVEN
    # Within one function, either both run or one of them always does.
    is_nested = own <= theirs or (outer.body is other.body and theirs <= own)
    return Holds.MUST if is_nested and inside <= theirs else Holds.MAY


def _way_out(inner: Value, outer: Value) -> Iterator[Value]:
    """Yield a site and the calls that lead to it, up to the frame of another."""
    while inner is not outer and inner.frame is not outer.frame:
        yield inner
        if inner.frame.entry is None:
            return
        inner = inner.frame.entry.call


def _open_tests(site: Value) -> set[tuple[Hashable, bool]]:
    """Return the tests that guard a site, but for those that literals decide in its favour."""
    found = (guard for guard in guards(site) if not is_ruled_out(guard.test, not guard.holds))
    return {(_test_key(guard.test), guard.holds) for guard in found}


def _test_key(test: Value) -> Hashable:
    """Return a key that is equal for tests which are written alike."""
    if test.tag == Tag.PARAM and (argument := argument_for(test)) and argument.name:
        return _test_key(argument)
    if test.tag in (Tag.OP, Tag.CONST, Tag.ITEM):
        return test.label, *map(_test_key, test.operands)
    return test.name or test.merged
