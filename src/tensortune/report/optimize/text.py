"""A comparison for people."""

from collections.abc import Iterator

from click import style

from tensortune.core.comparison import Comparison
from tensortune.report.optimize.wording import HEADS, conditions, fates, notes, rows, verdict
from tensortune.report.printable import printable
from tensortune.report.text_tables import aligned


def render_text(comparison: Comparison) -> Iterator[str]:
    table = [list(map(printable, row)) for trial in comparison.trials for row in rows(trial)]
    head, *body = (line.rstrip() for line in aligned([HEADS, *table]))
    remarks = [conditions(comparison), *fates(comparison), *notes(comparison)]
    end = style(printable(verdict(comparison)), bold=True)
    lines = [style(head, bold=True), *body, "", *map(printable, remarks), "", end]
    return (f"{line}\n" for line in lines)
