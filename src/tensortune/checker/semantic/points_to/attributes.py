"""Points-to sets of attribute reads, with the binding of methods and properties."""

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
    Allocation,
    Bound,
    Class,
    Compiled,
    External,
    Function,
    Instance,
    Member,
    Module,
    Super,
    distinct,
    union,
)
from tensortune.checker.semantic.program import Arguments, Body, Pointee, PointsToSet, Value
from tensortune.checker.semantic.query.memo import fixpoint
from tensortune.core.graphs import breadth_first


def attribute(read: Value) -> PointsToSet:
    """Return the points-to set of an ATTR."""
    if len(read.inputs) == 2:
        return read.stored.points_to
    return attribute_of(read.base, read.identifier, read)


def attribute_of(base: Value, name: str, site: Value) -> PointsToSet:
    """Return what `base.name` gives when it is read at a site."""
    pointees = base.points_to
    if len(pointees) == 1 and type(pointees[0]) is External:  # By far the commonest.
        return external(f"{pointees[0].name}.{name}")
    found: list[Pointee] = []
    for pointee in pointees:
        if type(pointee) is External:
            found += external(f"{pointee.name}.{name}")
        elif type(pointee) is Module:
            found += member(base.program, pointee.stem, name)
        elif type(pointee) is Instance:
            found += _of_instance(pointee, base, name, site)
        elif type(pointee) is Allocation:
            found += _of_library_object(pointee.kind, base, name, site)
        elif type(pointee) is Class:
            members = union(class_members(pointee.body, name))
            found += [_bind_to_class(m, base, pointee) for m in members] or ANYTHING
        elif type(pointee) is Super:
            members = union(class_members(pointee.cls, name, skip=1))
            found += _bind(members, pointee.receiver, pointee.instance, site) or ANYTHING
        elif pointee == UNKNOWN or type(pointee) is Member:
            found += _by_name(base, name, site)
        else:
            found.append(UNKNOWN)
    return distinct(found)


def _of_instance(instance: Instance, base: Value, name: str, site: Value) -> PointsToSet:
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
    return any(
        store.inputs[0] == 0 and not any(store.regions())
        for body in setters
        if body.name == "__init__"
        for store in body.frame.named(name, Tag.STORE_ATTR)
    )


@fixpoint(((), (), True))
def _held(cls: Body, exact: bool, name: str) -> tuple[PointsToSet, PointsToSet, bool]:
    """Return what the class binds, what its objects store, and whether either has the name."""
    members = class_members(cls, name, exact=exact)
    stores = instance_stores(Instance(cls, exact), name)
    return union(members), union(store.stored for store in stores), bool(members or stores)


def _of_library_object(kind: Kind, base: Value, name: str, site: Value) -> PointsToSet:
    if kind is Kind.NONE:
        return ()
    if kind is Kind.PARSED_OPTIONS:
        return (Allocation(Kind.SCALAR, site),)
    if known := site.program.frameworks.attribute_kinds.get((kind, name)):
        return (Allocation(known, site),)
    if kind is Kind.KERAS_LAYER and (methods := _by_name(base, name, site)) != ANYTHING:
        return methods
    return (Member(kind, name, base),)


def _by_name(base: Value, name: str, site: Value) -> PointsToSet:
    """Resolve a method of an unknown receiver to the one class that defines its name, if any.

    def train(agent):
        agent.replay_batch()  # Only `Agent` has a `replay_batch`.
    """
    cls = only_class_with(base.body.file.group, name)
    if cls is None:
        return ANYTHING
    members, stored, _ = _held(cls, True, name)
    methods = [m for m in members if (f := _function(m)) and not is_property(f)]
    compiled = [pointee for pointee in stored if type(pointee) is Compiled]
    return (*_bind(tuple(methods), base, Instance(cls, True), site), *compiled) or ANYTHING


def _function(pointee: Pointee) -> Body | None:
    """Return the project's function that a pointee is, or was compiled from."""
    if type(pointee) is Function:
        return pointee.body
    wrapped = breadth_first([pointee], _compiled_from)
    return next((each.body for each in wrapped if type(each) is Function), None)


def _compiled_from(pointee: Pointee) -> PointsToSet:
    return pointee.function.points_to if type(pointee) is Compiled and pointee.function else ()


def _bind(members: PointsToSet, receiver: Value, instance: Pointee, site: Value) -> list[Pointee]:
    """Apply the descriptor protocol: bind methods to the receiver, and call properties."""
    found: list[Pointee] = []
    for pointee in members:
        function = _function(pointee)
        if function is None or "staticmethod" in decorator_names(function):
            found.append(pointee)
        elif "classmethod" in decorator_names(function) and type(instance) is Instance:
            found.append(Bound(pointee, receiver, Class(instance.cls)))
        elif not is_property(function):
            found.append(Bound(pointee, receiver, instance))
        elif type(pointee) is Function and len(members) <= MANY_TARGETS:
            found += result(site, Target(pointee, Arguments(), receiver, instance))
        else:
            found.append(UNKNOWN)
    return found


def _bind_to_class(pointee: Pointee, base: Value, cls: Class) -> Pointee:
    function = _function(pointee)
    if function and "classmethod" in decorator_names(function):
        return Bound(pointee, base, cls)
    return pointee
