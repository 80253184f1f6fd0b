"""The transfer functions of the points-to analysis: one for each tag of the IR."""

from collections.abc import Callable

from tensortune.checker.frontend.ir import Tag
from tensortune.checker.semantic.calls import (
    argument_for,
    decorator_names,
    default_of,
    is_variadic,
    passed_argument,
    targets_into,
)
from tensortune.checker.semantic.containers import elements, item, subscript
from tensortune.checker.semantic.kinds import SCALARS, Kind
from tensortune.checker.semantic.names import lookup, resolve_import
from tensortune.checker.semantic.path_conditions import is_ruled_out
from tensortune.checker.semantic.points_to.attributes import attribute, attribute_of
from tensortune.checker.semantic.points_to.call_results import call_result
from tensortune.checker.semantic.points_to.objects import (
    ANYTHING,
    UNKNOWN,
    Allocation,
    Class,
    Function,
    Instance,
    distinct,
    kind_of,
    union,
)
from tensortune.checker.semantic.points_to.types import declared, literal, operation, refine
from tensortune.checker.semantic.program import Body, Pointee, PointsToSet, Value

CONTAINER_KINDS = {
    "list": Kind.LIST,
    "tuple": Kind.TUPLE,
    "set": Kind.SET,
    "dict": Kind.DICT,
    "generator": Kind.STREAM,
}
SCALAR_TYPES = ("int", "float", "str", "Number")
MANY_CALLERS = 200
"""The parameters of a function that is called from more places may be anything."""


def evaluate(value: Value) -> PointsToSet:
    """Compute a value's points-to set. Only the solver calls this: ask `Value.points_to`."""
    handler = HANDLERS.get(value.tag)
    return handler(value) if handler else ANYTHING


def _parameter(parameter: Value) -> PointsToSet:
    frame, function = parameter.frame, parameter.body
    if is_variadic(parameter):
        return ANYTHING
    if frame.entry:
        if parameter.index == 0 and frame.entry.instance:
            return (frame.entry.instance,)
        argument = argument_for(parameter)
        pointees = argument.points_to if argument else ANYTHING
    elif parameter.index == 0 and (receiver := _own_receiver(function)):
        return (receiver,)
    elif objects := _declared_objects(parameter):
        return objects
    else:
        pointees = _from_callers(parameter) if frame is function.frame else ANYTHING
    return refine(pointees, parameter, parameter.annotation)


def _declared_objects(parameter: Value) -> PointsToSet:
    """Return the project's class or the tensor that it is annotated as. Callers add little."""
    named = declared(parameter, parameter.annotation) if parameter.annotation else ()
    are_objects = all(type(o) is Instance or kind_of(o) is Kind.TORCH_TENSOR for o in named)
    return named if are_objects else ()


def _own_receiver(function: Body) -> Pointee | None:
    """Return what `self` or `cls` is, where no call says more."""
    if function.owner is None or "staticmethod" in decorator_names(function):
        return None
    if "classmethod" in decorator_names(function):
        return Class(function.owner)
    return Instance(function.owner, False)


def _from_callers(parameter: Value) -> PointsToSet:
    """Return the union of what all callers pass for a parameter."""
    function, fallback = parameter.body, default_of(parameter)
    callers = function.callers
    if callers is None:
        return ()
    if len(callers) > MANY_CALLERS:
        callers = ()
    found: list[Pointee] = []
    defaults = not callers
    for call in callers:
        for target in targets_into(call, function):
            argument = passed_argument(parameter, target.arguments, target.receiver is not None)
            if argument:
                found += argument.points_to
            else:
                defaults = True
                if target.arguments.spread or not fallback:
                    found.append(UNKNOWN)
    if defaults and fallback:
        found += fallback.points_to
    return distinct(found if callers else [*found, UNKNOWN])


def _call(call: Value) -> PointsToSet:
    callee = call.callee
    if callee.tag == Tag.FREE and callee.identifier == "getattr" and len(call.inputs) > 2:
        name = call.argument(1)
        if name.tag == Tag.CONST and isinstance(name.literal, str):
            return attribute_of(call.argument(0), name.literal, call)
    return call_result(call)


def _phi(value: Value) -> PointsToSet:
    """Return the union of the arms, without those that literals or a type test rule out."""
    if value.test_index is not None and len(value.inputs) == 2:
        test = value.frame.value(value.test_index)
        for taken, ruled_out in ((0, False), (1, True)):
            if is_ruled_out(test, ruled_out):
                return value.operand(taken).points_to
        arms = zip(value.operands, (True, False), strict=True)
        return distinct([o for arm, outcome in arms for o in _narrowed(arm, test, outcome)])
    return union(value.operands)


def _narrowed(value: Value, test: Value, outcome: bool) -> PointsToSet:
    """Drop the Python scalars where a type test has sent them down the other arm.

    if not tf.is_tensor(x):
        x = tf.constant(x)
    """
    if test.is_op("not"):
        return _narrowed(value, test.inner, not outcome)
    if test.tag == Tag.CALL and value.index in test.inputs[1:2]:
        check, wanted = test.callee.name, test.argument(-1)
        types = {t.name for t in (wanted.operands if wanted.tag == Tag.CONTAINER else [wanted])}
        is_tensor = check == "is_tensor" or (check == "isinstance" and "Tensor" in types)
        is_python = check == "isinstance" and not types.isdisjoint(SCALAR_TYPES)
        if is_tensor if outcome else is_python:
            return tuple(pointee for pointee in value.points_to if kind_of(pointee) not in SCALARS)
    return value.points_to


def _annotated(value: Value) -> PointsToSet:
    return refine(union(value.operands) if value.inputs else ANYTHING, value, value.annotation)


def _container(value: Value) -> PointsToSet:
    return (Allocation(CONTAINER_KINDS[value.container_type], value),)


def _enter(value: Value) -> PointsToSet:
    managers = value.manager.points_to
    return distinct([o if type(o) in (Allocation, Instance) else UNKNOWN for o in managers])


def _unpack(value: Value) -> PointsToSet:
    return item(value.base, None if value.position is None else [value.position], value)


HANDLERS: dict[int, Callable[[Value], PointsToSet]] = {
    Tag.FREE: lambda value: lookup(value.frame, value.identifier),
    Tag.ATTR: attribute,
    Tag.IMPORT: resolve_import,
    Tag.CONST: literal,
    Tag.PARAM: _parameter,
    Tag.ITEM: subscript,
    Tag.OP: operation,
    Tag.CONTAINER: _container,
    Tag.COMPREHENSION: _container,
    Tag.CALL: _call,
    Tag.FUNCTION: lambda value: (Function(value.body.file.body(value.body_number), value.frame),),
    Tag.CLASS: lambda value: (Class(value.body.file.body(value.body_number)),),
    Tag.PHI: _phi,
    Tag.LOOP_PHI: lambda value: union(value.operands),
    Tag.ELEMENT: lambda value: elements(value.iterable.points_to, value),
    Tag.UNPACK: _unpack,
    Tag.ENTER: _enter,
    Tag.ANNOTATED: _annotated,
}
