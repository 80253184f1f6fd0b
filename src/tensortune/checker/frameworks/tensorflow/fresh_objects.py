"""Arguments that `tf.function` tells apart by identity or length, and that each pass renews."""

from tensortune.checker.frontend.ir import Tag
from tensortune.checker.loops.accumulators import grows
from tensortune.checker.loops.cardinality import count_values, varying_scalars
from tensortune.checker.loops.frequency import inner_loops
from tensortune.checker.loops.invariance import Pass
from tensortune.checker.loops.memoization import is_memoised, runs_once
from tensortune.checker.semantic.calls import decorations
from tensortune.checker.semantic.classes import class_members, lineage
from tensortune.checker.semantic.constant_ints import FEW, most_items
from tensortune.checker.semantic.definitions import definitions
from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.points_to.objects import (
    Bound,
    Class,
    Compiled,
    Function,
    Holds,
    Instance,
    Partial,
    constants,
    is_a,
)
from tensortune.checker.semantic.program import Body, Value

IDENTIFIED = (Function, Partial, Instance, Bound, Compiled)
PLAIN_BASES = ("builtins.object", "abc.ABC", "typing.Generic")
OWN_TREATMENT = ("__eq__", "__new__", "__array__", "__tf_tracing_type__", "__tf_flatten__")


def has_identity(value: Value) -> bool:
    return _is_bare_object(value) or any(type(origin) in IDENTIFIED for origin in value.origins)


def _is_bare_object(term: Value) -> bool:
    return term.tag == Tag.CALL and len(term.inputs) == 1 and term.callee.name == "object"


def novelty(each: Pass, value: Value, call: Value) -> str | None:
    """Return what an argument is, if it equals none that an earlier pass gave."""
    if _lengthens(each, value):
        return "growing list"
    if value.tag == Tag.DISPLAY:
        return next(filter(None, (novelty(each, part, call) for part in value.operands)), None)
    return _made_anew(each, value, call)


def _length_of(value: Value) -> Value | None:
    """Return the `n` of `[x] * n`, `rows[:n]` or `[x for _ in range(n)]`."""
    if value.is_op("*") and value.left.tag == Tag.DISPLAY:
        return value.right
    if value.tag == Tag.ITEM and value.key.is_op("slice"):
        rows, (start, stop, *_) = value.base, value.key.operands
        is_list = is_a(rows, (Kind.LIST,)) is Holds.ALWAYS and (most_items(rows) or FEW) >= FEW
        return stop if is_list and start.tag == Tag.CONST else None
    if value.tag == Tag.GATHER and value.container_type == "list":
        source = value.frame.value(value.body.code.regions[value.loop_number].control)
        is_range = source.tag == Tag.CALL and source.callee.name == "range"
        return source.argument(0) if is_range and len(source.inputs) == 2 else None
    return None


def _lengthens(each: Pass, value: Value) -> bool:
    length = _length_of(value)
    if length and each.loop.path(value) and length in varying_scalars(length, each):
        return (count_values(length, each) or 0) >= FEW
    if value.tag == Tag.CALL and value.callee.name in ("list", "tuple"):
        return len(value.inputs) == 2 and _lengthens(each, value.argument(0))
    held = value.left if value.is_op("+") else value
    if held.tag != Tag.CARRIED or len(held.inputs) != 2 or not each.loop.path(held):
        return grows(each, value)
    start, end = held.operands
    if not end.is_op("+") or is_a(start, (Kind.LIST, Kind.TUPLE)) is not Holds.ALWAYS:
        return grows(each, value)
    is_own = held.body.code.regions[held.loop_number] == each.loop.region
    return is_own and end.left is held and end.right.tag == Tag.DISPLAY


def _made_anew(each: Pass, value: Value, call: Value) -> str | None:
    if not has_identity(value):
        return None
    terms = definitions(value)
    kinds = {_identified(term) if each.loop.path(term) else None for term in terms}
    if len(kinds) != 1 or None in kinds:
        return None
    if any(runs_once(term) or is_memoised(term.body) for term in terms if term.body.parent):
        return None
    # One trace for a whole inner loop, as for each fold's own model, is what tracing is for.
    own = {loop.region for term in terms for loop in inner_loops(each, term)}
    return kinds.pop() if all(loop.region in own for loop in inner_loops(each, call)) else None


def _identified(term: Value) -> str | None:
    origins = term.origins
    if term.tag == Tag.ATTR:
        # The cache refers weakly to the method object, which each read makes anew.
        methods = [o.function if type(o) is Bound else None for o in origins]
        is_bound = all(type(m) is Function and m.body.name == term.identifier for m in methods)
        return "newly bound method" if origins and is_bound else None
    if term.tag == Tag.FUNCTION:
        return "new function"
    if term.tag != Tag.CALL or _is_bare_object(term):
        return "new object" if term.tag == Tag.CALL else None
    if any(type(o) is Partial or (type(o) is Compiled and o.site is term) for o in origins):
        return "new function" if term.callee.name in ("partial", "function") else None
    classes = [origin.cls for origin in origins if type(origin) is Instance]
    is_built = all(type(origin) is Class for origin in term.callee.origins)
    return "new object" if is_built and classes and all(map(_is_plain, classes)) else None


def _is_plain(cls: Body) -> bool:
    """A decorator or a library's base, as of a named tuple, may make it a structure of tensors."""
    ancestors, outside = lineage(cls)
    if any(class_members(cls, name) for name in OWN_TREATMENT):
        return False
    are_known = all(base in PLAIN_BASES for base in outside)
    has_plain_base = are_known and (bool(outside) or not ancestors[-1].definition.inputs)
    decorators = [call.callee for ancestor in ancestors for call in decorations(ancestor)]
    return has_plain_base and all(map(_makes_hashable_record, decorators))


def _makes_hashable_record(decorator: Value) -> bool:
    """An equal record does not help: the cache lets the earlier one die."""
    if decorator.tag != Tag.CALL or decorator.callee.name != "dataclass":
        return False
    options = {name: constants(value) for name, value in decorator.arguments.keywords}
    return options.get("frozen") == [True] or options.get("eq") == [False]
