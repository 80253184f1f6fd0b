"""What reading an attribute gives."""

from tensortune.checker.frontend.ir import Tag
from tensortune.checker.semantic.calls import MANY_TARGETS, Target, decorator_names, is_property
from tensortune.checker.semantic.classes import (
    class_members,
    definers,
    instance_stores,
    model_classes,
    only_class_with,
)
from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.names import external, member
from tensortune.checker.semantic.points_to.call_results import result
from tensortune.checker.semantic.points_to.objects import (
    ANYTHING,
    UNKNOWN,
    Bound,
    Class,
    Compiled,
    External,
    Function,
    Instance,
    Made,
    Member,
    Module,
    Super,
    distinct,
    union,
)
from tensortune.checker.semantic.program import Arguments, Body, Origin, Origins, Value
from tensortune.checker.semantic.query.memo import solved
from tensortune.checker.semantic.walks import reachable


def attribute(read: Value) -> Origins:
    if len(read.inputs) == 2:
        return read.stored.origins
    return attribute_of(read.base, read.identifier, read)


def attribute_of(base: Value, name: str, site: Value) -> Origins:
    origins = base.origins
    if len(origins) == 1 and type(origins[0]) is External:  # By far the commonest.
        return external(f"{origins[0].name}.{name}")
    found: list[Origin] = []
    for origin in origins:
        if type(origin) is External:
            found += external(f"{origin.name}.{name}")
        elif type(origin) is Module:
            found += member(base.program, origin.stem, name)
        elif type(origin) is Instance:
            found += _of_instance(origin, base, name, site)
        elif type(origin) is Made:
            found += _of_library_object(origin.kind, base, name, site)
        elif type(origin) is Class:
            members = union(class_members(origin.body, name))
            found += [_bind_to_class(m, base, origin) for m in members] or ANYTHING
        elif type(origin) is Super:
            members = union(class_members(origin.cls, name, skip=1))
            found += _bind(members, origin.receiver, origin.instance, site) or ANYTHING
        elif origin == UNKNOWN or type(origin) is Member:
            found += _by_name(base, name, site)
        else:
            found.append(UNKNOWN)
    return distinct(found)


def _of_instance(instance: Instance, base: Value, name: str, site: Value) -> Origins:
    members, stored, defined = _held(instance.cls, instance.exact, name)
    if members and site.body.name != "__init__" and _is_set_when_built(instance, name):
        return stored
    if defined:
        return (*_bind(members, base, instance, site), *stored)
    kind = next((each.kind for each in model_classes(instance.cls) if each.kind), None)
    return _of_library_object(kind, base, name, site) if kind else ANYTHING


def _is_set_when_built(instance: Instance, name: str) -> bool:
    """Whether the constructor always hides the class's attribute behind one of the object's own."""
    setters = definers(instance.cls.file.group, name).get(instance.cls, ())
    stores = [
        s
        for body in setters
        if body.name == "__init__"
        for s in body.frame.named(name, Tag.STORE_ATTR)
    ]
    return any(store.inputs[0] == 0 and not any(store.regions()) for store in stores)


@solved(((), (), True))
def _held(cls: Body, exact: bool, name: str) -> tuple[Origins, Origins, bool]:
    """Return what the class binds, what its objects store, and whether either has the name."""
    members = class_members(cls, name, exact=exact)
    stores = instance_stores(Instance(cls, exact), name)
    return union(members), union(store.stored for store in stores), bool(members or stores)


def _of_library_object(kind: Kind, base: Value, name: str, site: Value) -> Origins:
    if kind is Kind.NONE:
        return ()
    if kind is Kind.SETTINGS:
        return (Made(Kind.SCALAR, site),)
    if known := site.program.frameworks.attribute_kinds.get((kind, name)):
        return (Made(known, site),)
    if kind is Kind.OWNER and (methods := _by_name(base, name, site)) != ANYTHING:
        return methods
    return (Member(kind, name, base),)


def _by_name(base: Value, name: str, site: Value) -> Origins:
    """A method of an unknown receiver belongs to the one class that defines it."""
    cls = only_class_with(base.body.file.group, name)
    if cls is None:
        return ANYTHING
    members, stored, _ = _held(cls, True, name)
    methods = [m for m in members if (f := _function(m)) and not is_property(f)]
    compiled = [origin for origin in stored if type(origin) is Compiled]
    return (*_bind(tuple(methods), base, Instance(cls, True), site), *compiled) or ANYTHING


def _function(origin: Origin) -> Body | None:
    if type(origin) is Function:
        return origin.body
    wrapped = reachable([origin], _compiled_from)
    return next((each.body for each in wrapped if type(each) is Function), None)


def _compiled_from(origin: Origin) -> Origins:
    return origin.function.origins if type(origin) is Compiled and origin.function else ()


def _bind(members: Origins, receiver: Value, instance: Origin, site: Value) -> list[Origin]:
    found: list[Origin] = []
    for origin in members:
        function = _function(origin)
        if function is None or "staticmethod" in decorator_names(function):
            found.append(origin)
        elif "classmethod" in decorator_names(function) and type(instance) is Instance:
            found.append(Bound(origin, receiver, Class(instance.cls)))
        elif not is_property(function):
            found.append(Bound(origin, receiver, instance))
        elif type(origin) is Function and len(members) <= MANY_TARGETS:
            found += result(site, Target(origin, Arguments(), receiver, instance))
        else:
            found.append(UNKNOWN)
    return found


def _bind_to_class(origin: Origin, base: Value, cls: Class) -> Origin:
    function = _function(origin)
    if function and "classmethod" in decorator_names(function):
        return Bound(origin, base, cls)
    return origin
