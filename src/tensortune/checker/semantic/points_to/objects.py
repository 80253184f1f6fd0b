"""What a value may be. A value's origins are a small, ordered set of these."""

from collections.abc import Collection, Hashable, Iterable
from enum import Enum
from typing import Final, NamedTuple

from tensortune.checker.frontend.ir import Tag
from tensortune.checker.semantic.framework import Transform
from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.program import Arguments, Body, Frame, Origin, Origins, Value
from tensortune.checker.semantic.query.limits import MAX_ORIGINS

UNKNOWN: Final = "unknown"
ANYTHING: Final[Origins] = (UNKNOWN,)
MANY_SITES = 24
"""A value with more origins keeps the kind of each library object, but not where that was made."""


class External(NamedTuple):
    """A name imported from outside the project."""

    name: str


class Module(NamedTuple):
    """A file or folder of the project, by its path without `.py`."""

    stem: tuple[str, ...]


class Function(NamedTuple):
    body: Body
    closure: Frame


class Class(NamedTuple):
    body: Body


class Instance(NamedTuple):
    cls: Body
    exact: bool
    """False where it may belong to a subclass."""


class Super(NamedTuple):
    cls: Body
    receiver: Value
    instance: Origin


class Bound(NamedTuple):
    """A project's method, taken from an object."""

    function: Origin
    receiver: Value
    instance: Origin


class Member(NamedTuple):
    """An attribute of an object that a library made."""

    kind: Kind
    name: str
    receiver: Value


class Partial(NamedTuple):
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


class Made(NamedTuple):
    """A value of a known kind."""

    kind: Kind
    site: Value | None = None
    """The term that made it, unless there were too many."""
    maker: str | None = None
    """The library function that made it."""


class Holds(Enum):
    NOT_SHOWN = 0
    SOMETIMES = 1
    ALWAYS = 2

    def __bool__(self) -> bool:
        return self is not Holds.NOT_SHOWN

    @staticmethod
    def of(answers: Iterable[bool]) -> "Holds":
        seen = set(answers)
        if True not in seen:
            return Holds.NOT_SHOWN
        return Holds.SOMETIMES if False in seen else Holds.ALWAYS


def distinct(origins: list[Origin]) -> Origins:
    """Drop repeats. What is kept of many origins does not depend on their order."""
    if len(origins) < 2:
        return tuple(origins)
    unique = dict.fromkeys(origins)
    if len(unique) > MANY_SITES:
        unique = dict.fromkeys(map(_widened, unique))
    MAX_ORIGINS.check(len(unique))
    return tuple(unique)


def _widened(origin: Origin) -> Origin:
    if type(origin) is Made:
        return origin if origin.site is None else Made(origin.kind)
    return UNKNOWN if type(origin) is External or type(origin) is Member else origin


def union(values: Iterable[Value]) -> Origins:
    return distinct([origin for value in values for origin in value.origins])


def kind_of(origin: Origin) -> Kind | None:
    return origin.kind if type(origin) is Made else None


def present(value: Value) -> list[Origin]:
    """Return the origins but for `None`, which mostly stands for "not set yet"."""
    return [origin for origin in value.origins if kind_of(origin) is not Kind.NONE]


def is_a(value: Value, kinds: Collection[Kind]) -> Holds:
    return Holds.of(kind_of(origin) in kinds for origin in present(value))


def made(value: Value, kinds: Collection[Kind]) -> list[Made]:
    return [origin for origin in value.origins if type(origin) is Made and origin.kind in kinds]


def constants(value: Value) -> list[object] | None:
    """Return every value that it can have, if all are literals."""
    if value.tag == Tag.CONST:
        return [value.literal]
    found = []
    for origin in value.origins:
        if type(origin) is not Made or origin.site is None or origin.site.tag != Tag.CONST:
            return None
        found.append(origin.site.literal)
    return found or None


def external_names(value: Value) -> list[str]:
    return [origin.name for origin in value.origins if type(origin) is External]


def identity(origin: Origin) -> Hashable:
    """Return what stays the same about an origin from whichever call it is seen."""
    if type(origin) is Bound:
        return identity(origin.function)
    if type(origin) is Function or type(origin) is Class:
        return origin.body
    if type(origin) is Instance:
        return Instance(origin.cls, True)
    if type(origin) is Partial:
        return origin.function.merged
    if type(origin) is Compiled:
        return origin.site.merged
    if type(origin) is Made:
        return origin.site.merged if origin.site else origin.kind
    return origin


def compiled_at(site: Value) -> Compiled | None:
    return next((o for o in site.origins if type(o) is Compiled and o.site is site), None)
