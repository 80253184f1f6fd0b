"""The abstract objects that a value may be. A points-to set is a small, ordered tuple of them."""

from collections.abc import Collection, Hashable, Iterable
from enum import IntEnum
from typing import Final, NamedTuple

from tensortune.checker.frontend.ir import Tag
from tensortune.checker.semantic.framework import Transform
from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.program import Arguments, Body, Frame, Pointee, PointsToSet, Value
from tensortune.checker.semantic.query.limits import MAX_POINTEES

UNKNOWN: Final = "unknown"
"""The pointee that stands for whatever the analysis cannot name."""
ANYTHING: Final[PointsToSet] = (UNKNOWN,)
MANY_SITES = 24
"""A larger points-to set keeps the kind of each allocation, but not its site."""


class External(NamedTuple):
    """A name imported from outside the project."""

    name: str


class Module(NamedTuple):
    """A file or folder of the project, by its path without `.py`."""

    stem: tuple[str, ...]


class Function(NamedTuple):
    """One of the project's functions, with the frame that it was defined in."""

    body: Body
    closure: Frame


class Class(NamedTuple):
    """One of the project's classes."""

    body: Body


class Instance(NamedTuple):
    """Any object of one of the project's classes."""

    cls: Body
    exact: bool
    """False where it may belong to a subclass."""


class Super(NamedTuple):
    """The result of `super()` in a method of `cls`."""

    cls: Body
    receiver: Value
    instance: Pointee


class Bound(NamedTuple):
    """A project's method, taken from an object."""

    function: Pointee
    receiver: Value
    instance: Pointee


class Member(NamedTuple):
    """An attribute of an object that a library made."""

    kind: Kind
    name: str
    receiver: Value


class Partial(NamedTuple):
    """The result of `functools.partial`."""

    function: Value
    arguments: Arguments


class Compiled(NamedTuple):
    """The result of a transform that stages, such as `tf.function`.

    Without a function, it is a decorator that still waits for one.
    """

    site: Value
    function: Value | None
    options: Arguments
    transform: Transform


class Allocation(NamedTuple):
    """A value of a known kind, told apart from others by its allocation site."""

    kind: Kind
    site: Value | None = None
    """The term that made it, unless there were too many."""
    maker: str | None = None
    """The library function that made it."""


class Holds(IntEnum):
    """A three-valued answer, in the order of certainty. Only `UNPROVEN` is false."""

    UNPROVEN = 0
    MAY = 1
    MUST = 2

    @staticmethod
    def of(answers: Iterable[bool]) -> "Holds":
        """Combine the answers for all pointees of a value."""
        seen = set(answers)
        if True not in seen:
            return Holds.UNPROVEN
        return Holds.MAY if False in seen else Holds.MUST


def distinct(pointees: list[Pointee]) -> PointsToSet:
    """Return pointees as a points-to set. A large one is widened, whatever its order."""
    if len(pointees) < 2:
        return tuple(pointees)
    unique = dict.fromkeys(pointees)
    if len(unique) > MANY_SITES:
        unique = dict.fromkeys(map(_widened, unique))
    MAX_POINTEES.check(len(unique))
    return tuple(unique)


def _widened(pointee: Pointee) -> Pointee:
    if type(pointee) is Allocation:
        return pointee if pointee.site is None else Allocation(pointee.kind)
    return UNKNOWN if type(pointee) is External or type(pointee) is Member else pointee


def union(values: Iterable[Value]) -> PointsToSet:
    return distinct([pointee for value in values for pointee in value.points_to])


def kind_of(pointee: Pointee) -> Kind | None:
    return pointee.kind if type(pointee) is Allocation else None


def non_none(value: Value) -> list[Pointee]:
    """Return the pointees but for `None`, which mostly stands for "not set yet"."""
    return [pointee for pointee in value.points_to if kind_of(pointee) is not Kind.NONE]


def is_a(value: Value, kinds: Collection[Kind]) -> Holds:
    """Whether a value must or may have one of the kinds, `None` aside."""
    return Holds.of(kind_of(pointee) in kinds for pointee in non_none(value))


def allocations(value: Value, kinds: Collection[Kind]) -> list[Allocation]:
    """Return those pointees of a value that have one of the kinds."""
    return [each for each in value.points_to if type(each) is Allocation and each.kind in kinds]


def constants(value: Value) -> list[object] | None:
    """Return every value that it can have, if all are literals."""
    if value.tag == Tag.CONST:
        return [value.literal]
    found = []
    for pointee in value.points_to:
        if type(pointee) is not Allocation or pointee.site is None or pointee.site.tag != Tag.CONST:
            return None
        found.append(pointee.site.literal)
    return found or None


def external_names(value: Value) -> list[str]:
    return [pointee.name for pointee in value.points_to if type(pointee) is External]


def identity(pointee: Pointee) -> Hashable:
    """Return what stays the same about a pointee in every calling context."""
    if type(pointee) is Bound:
        return identity(pointee.function)
    if type(pointee) is Function or type(pointee) is Class:
        return pointee.body
    if type(pointee) is Instance:
        return Instance(pointee.cls, True)
    if type(pointee) is Partial:
        return pointee.function.merged
    if type(pointee) is Compiled:
        return pointee.site.merged
    if type(pointee) is Allocation:
        return pointee.site.merged if pointee.site else pointee.kind
    return pointee


def compiled_at(site: Value) -> Compiled | None:
    """Return the compiled function that this very call makes, if it makes one."""
    return next((o for o in site.points_to if type(o) is Compiled and o.site is site), None)
