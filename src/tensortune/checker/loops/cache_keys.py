"""The cache of a transform such as `tf.function`, and the iterations of a loop that miss it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tensortune.checker.loops.cardinality import Count
from tensortune.checker.loops.loops import Repetition
from tensortune.checker.semantic.calls import Target
from tensortune.checker.semantic.constant_ints import FEW
from tensortune.checker.semantic.framework import Transform
from tensortune.checker.semantic.program import Body, Value


class Application(NamedTuple):
    """A place where a transform is applied to a function."""

    site: Value
    options: Value
    """The call that has the transform's keywords."""
    calls: list[Value]
    """The calls of the compiled function."""


class KeyChange(NamedTuple):
    """A part of the cache's key that changes from one iteration to the next."""

    description: str
    """Names it in a message, such as "`step` (Python int)"."""
    value: Value
    values: Count
    """How many values it takes."""
    cause: str | None
    """Why it is in the key, as a clause. None if that is not shown."""
    is_scalar: bool = True

    @property
    def misses_often(self) -> bool:
        """Whether it is shown to be in the key, and is not shown to take only a few values."""
        return self.cause is not None and (self.values is None or self.values >= FEW)


class CacheMiss(NamedTuple):
    """A call in a loop that makes a transform compile its function again."""

    repetition: Repetition
    changes: list[KeyChange]
    site: Value
    """Where the transform was applied."""
    target: Target | None = None
    """The function that is compiled, if the transform stages it."""


class CachingTransform(Transform):
    """A transform that compiles once for each key that it derives from a call's arguments."""

    words: tuple[str, ...]
    """The last words of its names."""
    packages: frozenset[str]

    def applications(self, body: Body) -> Iterable[Application]:
        """Return those that start from a mention of the transform in this body."""
        raise NotImplementedError

    def cache_misses(self, application: Application, repetition: Repetition) -> Iterator[CacheMiss]:
        """Yield the ways in which the key of one repeated call changes."""
        raise NotImplementedError

    def may_miss(self, call: Value) -> bool:
        """Test cheaply whether a call's key can change at all, before its loops are sought."""
        return True
