"""A place at which a model rejects an input, and how the report names those that are lost."""

from collections.abc import Iterable
from typing import NamedTuple

from tensortune.optimize.targets.pytorch.syntax import Line


class Check(NamedTuple):
    line: Line
    is_on_values: bool
    """Else it is on sizes alone."""


def dropped(checks: Iterable[Check]) -> list[str]:
    found, notes = set(checks), []
    on_values = {check.line for check in found if check.is_on_values}
    on_sizes = {check.line for check in found} - on_values
    for subject, lines in (("values", on_values), ("sizes", on_sizes)):
        if lines:
            notes.append(
                f"It drops the check{'s' * (len(lines) > 1)} of the inputs' {subject} at "
                f"{', '.join(map(str, sorted(lines)))}, and may answer where the original raises."
            )
    return notes
