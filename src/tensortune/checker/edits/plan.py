"""The plan of a fix: its changes to the text, and whether they are safe."""

from collections.abc import Callable
from typing import NamedTuple

from tensortune.checker.edits.syntax import Syntax


class Change(NamedTuple):
    """New text for the characters between two offsets."""

    start: int
    end: int
    text: str = ""


class Plan(NamedTuple):
    """What a rule proposes for one finding. `edits.safety` may then prove it safe."""

    changes: list[Change]
    message: str
    unsafe_reason: str | None
    """What the user has to check, as a clause after "check that". Without one, it is safe."""
    unsafe_if_shared: str | None = None
    """The reason that holds if code which was not analysed runs in the same program."""
    modules: tuple[str, ...] = ()
    """The names by which such code would load the file."""


Fixer = Callable[[Syntax], Plan | None]
"""Gives no plan where the edit is known to change results, or cannot be written."""
