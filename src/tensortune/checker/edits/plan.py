"""What a fix hands back."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from tensortune.checker.edits.syntax import Syntax


class Change(NamedTuple):
    """New text for the characters between two offsets."""

    start: int
    end: int
    text: str = ""


class Plan(NamedTuple):
    changes: list[Change]
    message: str
    unsafe_reason: str | None
    """What the user has to check, as a clause after "check that". Without one, it is safe."""
    unsafe_if_shared: str | None = None
    """The doubt that holds if code which was not analysed runs in the same program."""
    modules: tuple[str, ...] = ()
    """The names by which such code would load the file."""


Fixer = Callable[[Syntax], Plan | None]
"""Gives no plan where the edit is known to change results, or cannot be written."""


def changed(text: str, changes: Iterable[Change], start: int = 0) -> str:
    """Apply changes to a text that begins at an offset."""
    pieces, done = [], 0
    for change in sorted(changes, key=lambda change: change[:2]):
        pieces += [text[done : change.start - start], change.text]
        done = change.end - start
    return "".join([*pieces, text[done:]])
