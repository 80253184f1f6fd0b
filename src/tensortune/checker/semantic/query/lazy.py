"""A property that is computed once. It must rest on the IR alone, and on no query."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Answer = TypeVar("Answer")


class lazy(Generic[Answer]):
    """As `functools.cached_property`, which takes a lock for each first use in Python 3.11."""

    def __init__(self, compute: Callable[[Any], Answer]) -> None:
        self._compute, self._name = compute, compute.__name__

    def __get__(self, instance: Any, owner: Any = None) -> Answer:
        answer = self._compute(instance)
        setattr(instance, self._name, answer)
        return answer
