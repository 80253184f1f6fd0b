"""A place at which a model rejects an input, and how the report names those that are lost."""

from collections.abc import Iterable
from typing import NamedTuple

from tensortune.optimize.targets.pytorch.syntax import Line


class Check(NamedTuple):
    """A line at which a model raises an error for some inputs."""

    line: Line
    is_on_values: bool
    """Else it is on sizes alone."""


def describe_dropped(checks: Iterable[Check]) -> list[str]:
    """Return the report's sentences on checks that a candidate does not keep."""
    found, notes = set(checks), []
    on_values = {check.line for check in found if check.is_on_values}
    on_sizes = {check.line for check in found} - on_values
    for subject, lines in (("values", on_values), ("sizes", on_sizes)):
        if lines:
            noun = "checks" if len(lines) > 1 else "check"
            notes.append(
                f"It drops the {noun} of the inputs' {subject} at "
                f"{', '.join(map(str, sorted(lines)))}, and may answer where the original raises."
            )
    return notes
