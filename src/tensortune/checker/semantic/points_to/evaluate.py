"""The origins of each kind of term."""

from collections.abc import Callable

from tensortune.checker.frontend.ir import Tag
from tensortune.checker.semantic.calls import (
    argument_for,
    decorator_names,
    default,
    is_variadic,
    passed,
    targets_into,
)
from tensortune.checker.semantic.containers import elements, item, subscript
from tensortune.checker.semantic.kinds import SCALARS, Kind
from tensortune.checker.semantic.names import imported, lookup
from tensortune.checker.semantic.path_conditions import is_ruled_out
from tensortune.checker.semantic.points_to.attributes import attribute, attribute_of
from tensortune.checker.semantic.points_to.call_results import call_result
from tensortune.checker.semantic.points_to.objects import (
    ANYTHING,
    UNKNOWN,
    Class,
    Function,
    Instance,
    Made,
    distinct,
    kind_of,
    union,
)
from tensortune.checker.semantic.points_to.types import declared, literal, operation, refined
from tensortune.checker.semantic.program import Body, Origin, Origins, Value

CONTAINER_KINDS = {
    "list": Kind.LIST,
    "tuple": Kind.TUPLE,
    "set": Kind.SET,
    "dict": Kind.DICT,
    "generator": Kind.STREAM,
}
MANY_CALLERS = 200
"""The parameters of a function that is called from more places may be anything."""


def evaluate(value: Value) -> Origins:
    handler = HANDLERS.get(value.tag)
    return handler(value) if handler else ANYTHING


def _parameter(parameter: Value) -> Origins:
    frame, function = parameter.frame, parameter.body
    if is_variadic(parameter):
        return ANYTHING
    if frame.entry:
        if parameter.index == 0 and frame.entry.instance:
            return (frame.entry.instance,)
        argument = argument_for(parameter)
        origins = argument.origins if argument else ANYTHING
    elif parameter.index == 0 and (receiver := _own_receiver(function)):
        return (receiver,)
    elif objects := _declared_objects(parameter):
        return objects
    else:
        origins = _from_callers(parameter) if frame is function.frame else ANYTHING
    return refined(origins, parameter, parameter.annotation)


def _declared_objects(parameter: Value) -> Origins:
    """Return the project's class or the tensor that it is annotated as. Callers add little."""
    named = declared(parameter, parameter.annotation) if parameter.annotation else ()
    return named if all(type(o) is Instance or kind_of(o) is Kind.TORCH for o in named) else ()


def _own_receiver(function: Body) -> Origin | None:
    if function.owner is None or "staticmethod" in decorator_names(function):
        return None
    if "classmethod" in decorator_names(function):
        return Class(function.owner)
    return Instance(function.owner, False)


def _from_callers(parameter: Value) -> Origins:
    function, fallback = parameter.body, default(parameter)
    callers = function.callers
    if callers is None:
        return ()
    if len(callers) > MANY_CALLERS:
        callers = ()
    found: list[Origin] = []
    defaults = not callers
    for call in callers:
        for target in targets_into(call, function):
            argument = passed(parameter, target.arguments, target.receiver is not None)
            if argument:
                found += argument.origins
            else:
                defaults = True
                found += ANYTHING if target.arguments.spread or not fallback else ()
    if defaults and fallback:
        found += fallback.origins
    return distinct(found if callers else [*found, UNKNOWN])


def _call(call: Value) -> Origins:
    callee = call.callee
    if callee.tag == Tag.FREE and callee.identifier == "getattr" and len(call.inputs) > 2:
        name = call.argument(1)
        if name.tag == Tag.CONST and isinstance(name.literal, str):
            return attribute_of(call.argument(0), name.literal, call)
    return call_result(call)


def _joined(value: Value) -> Origins:
    if value.test_index is not None and len(value.inputs) == 2:
        test = value.frame.value(value.test_index)
        for taken, ruled_out in ((0, False), (1, True)):
            if is_ruled_out(test, ruled_out):
                return value.operand(taken).origins
        arms = zip(value.operands, (True, False), strict=True)
        return distinct([o for arm, outcome in arms for o in _narrowed(arm, test, outcome)])
    return union(value.operands)


def _narrowed(value: Value, test: Value, outcome: bool) -> Origins:
    """Drop the Python scalars where a type test has sent them down the other arm."""
    if test.is_op("not"):
        return _narrowed(value, test.inner, not outcome)
    if test.tag == Tag.CALL and value.index in test.inputs[1:2]:
        check, wanted = test.callee.name, test.argument(-1)
        types = {t.name or "" for t in (wanted.operands if wanted.tag == Tag.DISPLAY else [wanted])}
        is_tensor = check == "is_tensor" or (check == "isinstance" and "Tensor" in types)
        is_python = check == "isinstance" and not types.isdisjoint(
            ("int", "float", "str", "Number")
        )
        if is_tensor if outcome else is_python:
            return tuple(origin for origin in value.origins if kind_of(origin) not in SCALARS)
    return value.origins


def _annotated(value: Value) -> Origins:
    return refined(union(value.operands) if value.inputs else ANYTHING, value, value.annotation)


def _container(value: Value) -> Origins:
    return (Made(CONTAINER_KINDS[value.container_type], value),)


def _entered_context(value: Value) -> Origins:
    manager = value.manager
    return distinct([o if type(o) in (Made, Instance) else UNKNOWN for o in manager.origins])


def _unpacked(value: Value) -> Origins:
    return item(value.base, None if value.position is None else [value.position], value)


HANDLERS: dict[int, Callable[[Value], Origins]] = {
    Tag.FREE: lambda value: lookup(value.frame, value.identifier),
    Tag.ATTR: attribute,
    Tag.IMPORT: imported,
    Tag.CONST: literal,
    Tag.PARAM: _parameter,
    Tag.ITEM: subscript,
    Tag.OP: operation,
    Tag.DISPLAY: _container,
    Tag.GATHER: _container,
    Tag.CALL: _call,
    Tag.FUNCTION: lambda value: (Function(value.body.file.body(value.body_number), value.frame),),
    Tag.CLASS: lambda value: (Class(value.body.file.body(value.body_number)),),
    Tag.JOIN: _joined,
    Tag.CARRIED: lambda value: union(value.operands),
    Tag.ELEMENT: lambda value: elements(value.iterable.origins, value),
    Tag.UNPACK: _unpacked,
    Tag.ENTER: _entered_context,
    Tag.ANNOTATED: _annotated,
}
