"""Path conditions: the tests that a site runs under, and whether literals decide them."""

import operator
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from tensortune.checker.frontend.ir import Block, Tag
from tensortune.checker.semantic.calls import argument_for
from tensortune.checker.semantic.constant_ints import FEW
from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.name_hints import expression_of
from tensortune.checker.semantic.names import assigned_values, binding_frame
from tensortune.checker.semantic.points_to.objects import is_a
from tensortune.checker.semantic.program import Frame, Value
from tensortune.checker.semantic.query.limits import MAX_BLOCKS
from tensortune.checker.semantic.query.memo import memoized

EQUALITIES: dict[str, Callable[[Any, Any], bool]] = {
    **dict.fromkeys(("==", "is"), operator.eq),
    **dict.fromkeys(("!=", "is not"), operator.ne),
}
BRANCHES = (Block.THEN, Block.ELSE)
DECIDABLE = (Tag.OP, Tag.CONST, Tag.FREE, Tag.PARAM)
"""The tests that may turn out to be made of literals."""
OBJECTS = (Tag.CALL, Tag.CONTAINER, Tag.COMPREHENSION, Tag.FUNCTION, Tag.ENTER)
"""The terms that are taken not to be `None`."""
ENVIRONMENT_WORDS = ("version", "eager", "hasattr", "tf1", "tf2", "tf_1", "tf_2")


class Guard(NamedTuple):
    """One condition on the way to a site. `not` and conjunctions are already taken apart."""

    test: Value
    holds: bool
    """Whether the site runs when the test is true."""

    @property
    def is_upper_bound(self) -> bool:
        """Whether the site runs only while the test's left side is below its right side."""
        return self.test.is_op("<", "<=") if self.holds else self.test.is_op(">", ">=")


def guards(site: Value, first: int = 0) -> Iterator[Guard]:
    """Yield the conditions of the branches around the site that start at `first` or later."""
    # The arms of a long `elif` chain nest, and each would otherwise look at all those before it.
    for _, region in MAX_BLOCKS.checked(site.regions()):
        if region.first >= first and region.kind in BRANCHES:
            yield from _conditions(site.frame.value(region.control), region.kind == Block.THEN)


def _conditions(test: Value, holds: bool) -> Iterator[Guard]:
    if test.is_op("not"):
        yield from _conditions(test.inner, not holds)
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
    """Return what a guard requires to be one of a few values, as `step == 0` does of `step`.

    `step % 10 == 0` gives nothing: a remainder comes round again.
    """
    test, holds = guard
    sides = test.operands if test.is_op("==" if holds else "!=") else []
    is_loop_variable = test.tag in (Tag.ELEMENT, Tag.UNPACK, Tag.LOOP_PHI)
    if not holds and is_loop_variable and is_a(test, (Kind.INT,)):  # `if not step:`
        return [test]
    if test.is_op("in" if holds else "not in"):
        is_short_list = test.right.tag == Tag.CONTAINER and len(test.right.inputs) < FEW
        sides = [test.left] if is_short_list else []
    periodic = any(s.is_op("%") or (s.tag == Tag.CALL and s.callee.name == "mod") for s in sides)
    return [] if periodic else sides


def _written(value: Value) -> Value:
    """Return the expression behind a global, or behind a parameter of this very call."""
    while value.tag in (Tag.FREE, Tag.PARAM):
        if value.tag == Tag.FREE:
            bound = assigned_values(binding_frame(value.frame, value.identifier), value.identifier)
            source = bound[0] if len(bound) == 1 and bound[0].tag != Tag.FREE else None
        else:
            source = argument_for(value)
        if source is None:
            break
        value = source
    return value


def never_holds(guard: Guard) -> bool:
    """Whether literals decide the test against the site.

    DEBUG = False
    if DEBUG: ...
    """
    test, holds = guard
    if test.tag == Tag.OP and test.symbol in EQUALITIES:
        left, right = _written(test.left), _written(test.right)
        if right.tag != Tag.CONST:
            return False
        if left.tag == Tag.CONST:
            return EQUALITIES[test.symbol](left.literal, right.literal) != holds
        # `if model is None`, where this call passes an object.
        is_given = right.literal is None and test.left.tag == Tag.PARAM and left.tag in OBJECTS
        return is_given and EQUALITIES[test.symbol](left, None) != holds
    known = _written(test)
    return known.tag == Tag.CONST and bool(known.literal) != holds


def is_ruled_out(test: Value, outcome: bool) -> bool:
    """Whether literals show that a test never has this outcome."""
    return test.tag in DECIDABLE and _is_ruled_out(test, outcome)


@memoized
def _is_ruled_out(test: Value, outcome: bool) -> bool:
    return any(all(map(never_holds, alternatives(guard))) for guard in _conditions(test, outcome))


def is_skipped(site: Value) -> bool:
    """Whether literals rule out the site within its own frame."""
    number = site.body.innermost_regions[site.index] if site.body.code.regions else -1
    return number >= 0 and _is_block_skipped(site.frame, number)


@memoized
def _is_block_skipped(frame: Frame, number: int) -> bool:
    block = frame.body.code.regions[number]
    outcome = block.kind == Block.THEN
    if block.kind in BRANCHES and is_ruled_out(frame.value(block.control), outcome):
        return True
    return block.parent >= 0 and _is_block_skipped(frame, block.parent)


def is_dead(site: Value) -> bool:
    """Whether literals rule out the site, or one of the calls that led to its frame."""
    entry = site.frame.entry
    return is_skipped(site) or (entry is not None and _is_dead_call(entry.call))


_is_dead_call = memoized(is_dead)


def is_environment_test(test: Value) -> bool:
    """Whether a test asks which framework version or mode is in use.

    if tf.executing_eagerly(): ...
    if hasattr(torch, "compile"): ...
    """
    names = [(part.name or "").lower() for part in expression_of(test, lambda term: term.operands)]
    return any(word in name for name in names for word in ENVIRONMENT_WORDS)
