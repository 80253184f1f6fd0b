"""The arguments that are a new object, or a longer list, in each iteration.

`tf.function` tells them apart by identity or length, and so traces again for each.
"""

from tensortune.checker.frontend.ir import Tag
from tensortune.checker.loops.accumulators import is_growing_list
from tensortune.checker.loops.cardinality import count_values, varying_scalars
from tensortune.checker.loops.frequency import inner_loops
from tensortune.checker.loops.invariance import Iteration
from tensortune.checker.loops.memoization import is_memoized, may_run_once
from tensortune.checker.semantic.calls import decorations
from tensortune.checker.semantic.classes import class_members, mro
from tensortune.checker.semantic.constant_ints import FEW, max_length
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
    """Whether it may be a function or a plain object, which the trace cache keys by identity."""
    return _is_bare_object(value) or any(type(pointee) in IDENTIFIED for pointee in value.points_to)


def _is_bare_object(term: Value) -> bool:
    return term.tag == Tag.CALL and len(term.inputs) == 1 and term.callee.name == "object"


def fresh_object_kind(iteration: Iteration, value: Value, call: Value) -> str | None:
    """Name the kind of an argument that equals none that an earlier iteration gave.

    For example:

        for rate in rates:
            step(x, lambda y: y * rate)  # A "new function".
    """
    if _lengthens(iteration, value):
        return "growing list"
    if value.tag == Tag.CONTAINER:
        kinds = (fresh_object_kind(iteration, part, call) for part in value.operands)
        return next(filter(None, kinds), None)
    return _made_anew(iteration, value, call)


def _length_of(value: Value) -> Value | None:
    """Return the `n` of `[x] * n`, `rows[:n]` or `[x for _ in range(n)]`."""
    if value.is_op("*") and value.left.tag == Tag.CONTAINER:
        return value.right
    if value.tag == Tag.ITEM and value.key.is_op("slice"):
        rows, (start, stop, *_) = value.base, value.key.operands
        is_list = is_a(rows, (Kind.LIST,)) is Holds.MUST and (max_length(rows) or FEW) >= FEW
        return stop if is_list and start.tag == Tag.CONST else None
    if value.tag == Tag.COMPREHENSION and value.container_type == "list":
        source = value.frame.value(value.body.code.regions[value.loop_number].control)
        is_range = source.tag == Tag.CALL and source.callee.name == "range"
        return source.argument(0) if is_range and len(source.inputs) == 2 else None
    return None


def _lengthens(iteration: Iteration, value: Value) -> bool:
    """Whether a list has many lengths, as with `rows[:i]` or `history = history + [x]`."""
    length = _length_of(value)
    if length and iteration.loop.path(value) and length in varying_scalars(length, iteration):
        return (count_values(length, iteration) or 0) >= FEW
    if value.tag == Tag.CALL and value.callee.name in ("list", "tuple"):
        return len(value.inputs) == 2 and _lengthens(iteration, value.argument(0))
    held = value.left if value.is_op("+") else value
    if held.tag != Tag.LOOP_PHI or len(held.inputs) != 2 or not iteration.loop.path(held):
        return is_growing_list(iteration, value)
    start, end = held.operands
    if not end.is_op("+") or is_a(start, (Kind.LIST, Kind.TUPLE)) is not Holds.MUST:
        return is_growing_list(iteration, value)
    is_own = held.body.code.regions[held.loop_number] == iteration.loop.region
    return is_own and end.left is held and end.right.tag == Tag.CONTAINER


def _made_anew(iteration: Iteration, value: Value, call: Value) -> str | None:
    if not has_identity(value):
        return None
    terms = definitions(value)
    kinds = {_identified(term) if iteration.loop.path(term) else None for term in terms}
    if len(kinds) != 1 or None in kinds:
        return None
    if any(may_run_once(term) or is_memoized(term.body) for term in terms if term.body.parent):
        return None
    # One trace for a whole inner loop, as for each fold's own model, is what tracing is for.
    own = {loop.region for term in terms for loop in inner_loops(iteration, term)}
    return kinds.pop() if all(loop.region in own for loop in inner_loops(iteration, call)) else None


def _identified(term: Value) -> str | None:
    """Name the kind of object that a term makes anew each time that it runs."""
    pointees = term.points_to
    if term.tag == Tag.ATTR:
        # The cache refers weakly to the method object, which each read makes anew.
        methods = [o.function if type(o) is Bound else None for o in pointees]
        is_bound = all(type(m) is Function and m.body.name == term.identifier for m in methods)
        return "newly bound method" if pointees and is_bound else None
    if term.tag == Tag.FUNCTION:
        return "new function"
    if term.tag != Tag.CALL or _is_bare_object(term):
        return "new object" if term.tag == Tag.CALL else None
    if any(type(o) is Partial or (type(o) is Compiled and o.site is term) for o in pointees):
        return "new function" if term.callee.name in ("partial", "function") else None
    classes = [pointee.cls for pointee in pointees if type(pointee) is Instance]
    is_built = all(type(pointee) is Class for pointee in term.callee.points_to)
    return "new object" if is_built and classes and all(map(_is_plain, classes)) else None


def _is_plain(cls: Body) -> bool:
    """Whether the trace cache keys a class's objects by identity.

    A decorator or a library's base, as of a named tuple, may make them structures of tensors.
    """
    ancestors, outside = mro(cls)
    if any(class_members(cls, name) for name in OWN_TREATMENT):
        return False
    are_known = all(base in PLAIN_BASES for base in outside)
    has_plain_base = are_known and (bool(outside) or not ancestors[-1].definition.inputs)
    decorators = [call.callee for ancestor in ancestors for call in decorations(ancestor)]
    return has_plain_base and all(map(_makes_hashable_record, decorators))


def _makes_hashable_record(decorator: Value) -> bool:
    """Whether it is `@dataclass(frozen=True)` or `@dataclass(eq=False)`.

    An equal record does not help: the cache lets the earlier one die.
    """
    if decorator.tag != Tag.CALL or decorator.callee.name != "dataclass":
        return False
    options = {name: constants(value) for name, value in decorator.arguments.keywords}
    return options.get("frozen") == [True] or options.get("eq") == [False]
