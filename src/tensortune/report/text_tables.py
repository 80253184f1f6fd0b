"""Align the columns of a table in text."""

from collections.abc import Iterator

from tensortune.report.printable import width

WIDEST_NAME = 60
"""A longer name pushes its own row to the right, and no other."""


def aligned(rows: list[list[str]]) -> Iterator[str]:
    """Set the names to the left and the numbers to the right."""
    names = min(max(width(row[0]) for row in rows), WIDEST_NAME)
    columns = zip(*(row[1:] for row in rows if row[1:]), strict=True)
    widths = [max(map(len, column)) for column in columns]
    for name, *numbers in rows:
        yield "  ".join([name + " " * (names - width(name)), *map(str.rjust, numbers, widths)])
