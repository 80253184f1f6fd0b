"""Use-def chains: the expressions behind a value, through names, branches, calls and returns.

A points-to set says what kind of thing a value is. This says how it is written, also where its kind
is unknown.
"""

from tensortune.checker.frontend.ir import Tag
from tensortune.checker.semantic.calls import (
    argument_for,
    callee_frames,
    is_variadic,
    passed_argument,
    targets_into,
)
from tensortune.checker.semantic.names import assigned_values, binding_frame
from tensortune.checker.semantic.path_conditions import is_skipped
from tensortune.checker.semantic.program import Value
from tensortune.checker.semantic.query.limits import MAX_DEFINITIONS
from tensortune.checker.semantic.query.memo import memoized


def definitions(value: Value) -> list[Value]:
    """Return the expressions at the ends of a value's use-def chains."""
    return [term for term, is_last in _walk(value).items() if is_last]


def use_def_chain(value: Value) -> list[Value]:
    """Return the definitions with every term on the way to them."""
    return list(_walk(value))


def _walk(value: Value) -> dict[Value, bool]:
    found: dict[Value, bool] = {}
    pending = [value]
    for term in pending:
        if term not in found:
            MAX_DEFINITIONS.check(len(found) + 1)
            earlier = _earlier(term)
            found[term] = not earlier
            pending += earlier
    return found


def _earlier(value: Value) -> list[Value]:
    """Return the terms that a value is a copy of, one step back."""
    tag = value.tag
    if tag in (Tag.PHI, Tag.LOOP_PHI, Tag.ANNOTATED):
        return value.operands
    if tag in (Tag.ATTR, Tag.ITEM):
        return value.operands[1 if tag == Tag.ATTR else 2 :]
    if tag == Tag.FREE:
        return assigned_values(binding_frame(value.frame, value.identifier), value.identifier)
    if tag == Tag.PARAM:
        return _arguments(value)
    if tag == Tag.CALL:
        return results(value)
    if tag == Tag.UNPACK and value.position is not None:
        whole = value.base
        rows = [row for row in results(whole) or [whole] if row.tag == Tag.CONTAINER]
        fitting = [row for row in rows if -len(row.inputs) <= value.position < len(row.inputs)]
        return [row.operand(value.position) for row in fitting]
    return []


@memoized
def results(call: Value) -> list[Value]:
    """Return what the project's functions return to a call."""
    frames = callee_frames(call, for_result=True) if call.tag == Tag.CALL else []
    returns = [result for frame in frames for result in frame.tagged(Tag.RETURN)]
    return [result.returned for result in returns if not is_skipped(result)]


@memoized
def _arguments(parameter: Value) -> list[Value]:
    function = parameter.body
    if parameter.frame.entry or is_variadic(parameter):
        return list(filter(None, [argument_for(parameter)]))
    given = (
        passed_argument(parameter, target.arguments, target.receiver is not None)
        for call in function.callers or ()
        for target in targets_into(call, function)
    )
    return list(filter(None, given))
