"""Build candidates in a child process, which is replaced if one crashes or hangs."""

import importlib
from pathlib import Path
from typing import Any, Self

from tensortune.core.process.worker import Child, ChildLostError
from tensortune.optimize.types import Call, Inapplicable

RUN_TIMEOUTS_PER_BUILD, BYTES_PER_SECOND = 10, 500_000
"""Building may take ten times a run's patience, and longer for a large model."""


class Builder:
    """A child process that runs `Call`s, and is replaced if one crashes or hangs."""

    def __init__(self, original: Path, timeout: float) -> None:
        self.seconds = RUN_TIMEOUTS_PER_BUILD * timeout + _size(original) / BYTES_PER_SECOND
        self._child: Child | None = None

    def call(self, call: Call, *first: object, may_hang: bool = True) -> Any:
        """Run a call, with `first` before its own arguments."""
        self._child = self._child or Child()
        arguments = (*first, *call.arguments)
        seconds = self.seconds if may_hang else None
        try:
            value = self._child.call(
                __name__, "_call", call.module, call.function, arguments, seconds=seconds
            )
        except ChildLostError:
            self._child = None
            raise
        if isinstance(value, Inapplicable):
            raise value
        return value

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._child:
            self._child.close()


def _call(module: str, function: str, arguments: tuple[object, ...]) -> object:
    try:
        return getattr(importlib.import_module(module), function)(*arguments)
    except Inapplicable as reason:
        return reason


def _size(path: Path) -> int:
    return sum(each.stat().st_size for each in (path, *path.rglob("*")) if each.is_file())
