"""Find a function's callers: follow it forward to calls, then resolve each call to confirm it."""

from collections.abc import Iterator

from tensortune.checker.frontend.ir import Scope, Tag
from tensortune.checker.semantic.calls import is_property, targets, targets_into
from tensortune.checker.semantic.classes import class_members, subclasses
from tensortune.checker.semantic.points_to.objects import Class, Instance
from tensortune.checker.semantic.program import Body, Value
from tensortune.checker.semantic.uses import uses


def _is_call_method(method: Body) -> bool:
    """Whether it is named like what calling an object runs, such as `forward`."""
    bases = method.program.frameworks.model_classes
    return method.name == "__call__" or method.name in [base.call_method for base in bases]


def find_callers(function: Body) -> tuple[Value, ...]:
    """Compute a function's callers. Only the solver calls this: ask `Body.callers`."""
    if not may_have_callers(function):
        return ()
    candidates = dict.fromkeys(call.merged for call in _candidates(function))
    return tuple(call for call in candidates if targets_into(call, function))


def may_have_callers(body: Body) -> bool:
    """Whether anything names the body, where a caller would have to. It decodes nothing."""
    if body.scope != Scope.FUNCTION or body.parent is None:
        return False
    if body.owner and not (body.name.startswith("__") or _is_call_method(body)):
        return bool(body.file.group.files_mentioning(body.name))
    return True


def _candidates(function: Body) -> Iterator[Value]:
    cls, name = function.owner, function.name
    if cls and name == "__init__":
        yield from _constructions(_inheritors(function))
        yield from _inherited_initialisations(cls)
    elif cls and is_property(function):
        for body in function.file.group.mentioning(name):
            yield from body.frame.named(name, Tag.ATTR)
    else:
        yield from calls_around(function.definition)
        if cls and _is_call_method(function):
            yield from _calls_of_instances(_inheritors(function))


def calls_around(value: Value) -> list[Value]:
    """Return the calls that a callable reaches, as the callee or as a library's argument."""
    return [u.reader for u in uses(value, through_wrappers=True) if u.reader.tag == Tag.CALL]


def _family(cls: Body) -> list[Body]:
    return [cls, *subclasses(cls)]


def _inheritors(method: Body) -> list[Body]:
    """Return the classes whose objects may run a method when they are built or called."""
    assert method.owner is not None
    return [
        cls
        for cls in _family(method.owner)
        if any(member.body is method.owner for member in class_members(cls, method.name))
    ]


def _methods(cls: Body) -> list[Body]:
    return [cls.file.body(definition.body_number) for definition in cls.frame.tagged(Tag.FUNCTION)]


def _calls_of_receiver(cls: Body, kind: type) -> Iterator[Value]:
    """Yield the calls `self(...)` or `cls(...)` in a class's methods."""
    for method in _methods(cls):
        if method.code.parameters:
            first = method.frame.value(0)
            if (calls := first.calls) and any(type(pointee) is kind for pointee in first.points_to):
                yield from calls


def _constructions(classes: list[Body]) -> Iterator[Value]:
    for subclass in classes:
        yield from calls_around(subclass.definition)
        if subclass.number in subclass.file.ir.mentions.get("classmethod", ()):
            yield from _calls_of_receiver(subclass, Class)


def _inherited_initialisations(cls: Body) -> Iterator[Value]:
    for subclass in _family(cls)[1:]:
        for method in _methods(subclass):
            if method.name == "__init__":
                yield from (c for c in method.frame.tagged(Tag.CALL) if c.method == "__init__")


def _calls_of_instances(classes: list[Body]) -> Iterator[Value]:
    for call in _constructions(classes):
        if any(type(target.callee) is Class for target in targets(call)):
            yield from calls_around(call)
    for subclass in classes:
        yield from _calls_of_receiver(subclass, Instance)
