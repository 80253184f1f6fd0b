"""Class hierarchies, and the attributes that the project's classes and objects have."""

from typing import NamedTuple

from tensortune.checker.frontend.ir import OTHER_STORE, OWN_STORE, SUBCLASS, Scope, Tag
from tensortune.checker.semantic.framework import ModelClass
from tensortune.checker.semantic.import_closure import files_sharing_objects
from tensortune.checker.semantic.points_to.objects import Class, External, Instance
from tensortune.checker.semantic.program import Body, File, Group, Value
from tensortune.checker.semantic.query.memo import fixpoint, memoized
from tensortune.core.graphs import breadth_first


class Mro(NamedTuple):
    """A class's method resolution order."""

    classes: tuple[Body, ...]
    """The class and its ancestors in the project, in the order of lookup."""
    outside: tuple[str, ...]
    """The bases from libraries."""


@fixpoint(Mro((), ()))
def mro(cls: Body) -> Mro:
    classes: list[Body] = []
    outside: list[str] = []
    for base in cls.definition.operands:
        named = base.base if base.tag == Tag.ITEM else base
        for pointee in named.points_to:
            if type(pointee) is Class:
                inherited = mro(pointee.body)
                classes += inherited.classes
                outside += inherited.outside
            elif type(pointee) is External:
                outside.append(pointee.name)
    last_mentions = reversed(dict.fromkeys(reversed(classes)))
    ancestors = [ancestor for ancestor in last_mentions if ancestor is not cls]
    return Mro((cls, *ancestors), tuple(dict.fromkeys(outside)))


def may_be_same_object(one: Value, other: Value) -> bool:
    """Whether two values are not shown to be objects of unrelated classes."""
    return any(
        type(a) is not Instance
        or type(b) is not Instance
        or a.cls in mro(b.cls).classes
        or b.cls in mro(a.cls).classes
        for a in one.points_to
        for b in other.points_to
    )


def model_classes(cls: Body) -> list[ModelClass]:
    """Return the frameworks' base classes that a class derives from, the surest first."""
    bases, known = mro(cls).outside, cls.program.frameworks.model_classes
    found = [base for base in known if any(map(base.is_named, bases))]
    return sorted(found, key=lambda base: base.is_guess)


@memoized
def definers(group: Group, name: str) -> dict[Body, list[Body]]:
    """Return, for each class with such an attribute, the class body and methods that set it."""
    found: dict[Body, list[Body]] = {}
    for body in group.mentioning(OWN_STORE + name):
        if cls := (body if body.scope == Scope.CLASS else body.owner):
            found.setdefault(cls, []).append(body)
    return found


@memoized
def _subclasses_by_name(cls: Body) -> list[Body]:
    """Return the classes with a base named like this class or a subclass. It decodes nothing."""
    return list(breadth_first([cls], lambda base: cls.file.group.mentioning(SUBCLASS + base.name)))[
        1:
    ]


def subclasses(cls: Body) -> list[Body]:
    """Return the direct and indirect subclasses."""
    return _confirmed(cls, _subclasses_by_name(cls))


@fixpoint([])
def related_classes(cls: Body) -> list[Body]:
    """Return the classes whose `self` may be an object of this class, or of a subclass."""
    related = (ancestor for each in (cls, *subclasses(cls)) for ancestor in mro(each).classes)
    return list(dict.fromkeys(related))


def _overriders(cls: Body, name: str) -> list[Body]:
    """Return the subclasses that define the name."""
    named = _subclasses_by_name(cls)
    setters = definers(cls.file.group, name) if named else {}
    return _confirmed(cls, [subclass for subclass in named if subclass in setters])


def _confirmed(cls: Body, named: list[Body]) -> list[Body]:
    return [subclass for subclass in named if cls in mro(subclass).classes]


def class_members(cls: Body, name: str, *, exact: bool = True, skip: int = 0) -> list[Value]:
    """Return what the first class in the MRO binds to a name, after skipping `skip` classes.

    Unless the class is `exact`, add what its subclasses override that with.
    """
    found: list[Value] = []
    for ancestor in mro(cls).classes[skip:]:
        if ancestor.number in ancestor.file.ir.mentions.get(OWN_STORE + name, ()):
            found = ancestor.frame.bound_to(name)
            break
    if not exact:
        others = [value for sub in _overriders(cls, name) for value in sub.frame.bound_to(name)]
        return [value for value in found if not (others and _is_stub(value))] + others
    return found


def _is_stub(member: Value) -> bool:
    """Whether a method only passes or raises, and so is there to be overridden."""
    method = member.defined_function
    return method is not None and len(method.code.terms) == method.code.parameters


def instance_stores(instance: Instance, name: str) -> list[Value]:
    """Return the assignments to an attribute of such an object."""
    group = instance.cls.file.group
    setters = definers(group, name)
    family = [*mro(instance.cls).classes]
    if setters and not instance.exact:
        family += _overriders(instance.cls, name)
    stores = [
        store
        for cls in family
        for method in setters.get(cls, ())
        for store in method.frame.named(name, Tag.STORE_ATTR)
        if store.inputs[0] == 0
    ]
    for file in files_sharing_objects(instance.cls.file, _files_storing(group, name)):
        if outside := _outside_stores(file, name):
            stores += [store for cls in family for store in outside.get(cls, ())]
    return stores


@memoized
def _files_storing(group: Group, name: str) -> list[File]:
    files = (*group.files_mentioning(OTHER_STORE + name), *group.files_mentioning(OWN_STORE + name))
    return [file for file in dict.fromkeys(files) if _outside_setters(file, name)]


def _outside_setters(file: File, name: str) -> list[Body]:
    """Return the bodies that store an attribute other than through `self`."""
    own = [body for body in file.mentioning(OWN_STORE + name) if body.scope != Scope.CLASS]
    return [*file.mentioning(OTHER_STORE + name), *(body for body in own if not body.owner)]


@fixpoint({})
def _outside_stores(file: File, name: str) -> dict[Body, list[Value]]:
    """Return a file's stores to an attribute other than through `self`, by the object's class."""
    found: dict[Body, list[Value]] = {}
    for body in _outside_setters(file, name):
        for store in body.frame.named(name, Tag.STORE_ATTR):
            for cls in {o.cls: None for o in store.base.points_to if type(o) is Instance}:
                found.setdefault(cls, []).append(store)
    return found


def only_class_with(group: Group, name: str) -> Body | None:
    """Return the one class that has an attribute which no library type has."""
    if name in group.program.frameworks.method_names or name.startswith("__"):
        return None
    classes = definers(group, name)
    return next(iter(classes)) if len(classes) == 1 else None
