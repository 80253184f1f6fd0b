"""A comparison's text report."""

from collections.abc import Iterator

from click import style

from tensortune.core.results.optimize import Comparison
from tensortune.report.optimize.messages import conditions, notes, rejections, tables, verdict
from tensortune.report.printable import printable
from tensortune.report.text_tables import aligned


def render_text(comparison: Comparison) -> Iterator[str]:
    lines = []
    for table in tables(comparison).values():
        rows = [list(map(printable, row)) for row in table]
        head, *body = (line.rstrip() for line in aligned(rows))
        lines += [style(head, bold=True), *body, ""]
    remarks = [conditions(comparison), *rejections(comparison), *notes(comparison)]
    lines += [*map(printable, remarks), ""]
    if repository := comparison.repository:
        lines += ["Start the server:", f"  {printable(repository.command)}", "And call it:"]
        lines += [*(f"  {line}".rstrip() for line in repository.client.splitlines()), ""]
    lines.append(style(printable(verdict(comparison)), bold=True))
    return (f"{line}\n" for line in lines)
