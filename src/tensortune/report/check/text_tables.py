"""The tables that end the text report of a survey."""

from collections.abc import Iterator, Sequence

from click import style

from tensortune.core.results.check import Report, Surveyed
from tensortune.report.check.survey import PROJECT_HEADS, RULE_HEADS, project_counts, rule_totals
from tensortune.report.printable import printable
from tensortune.report.text_tables import aligned


def project_table(projects: Sequence[Surveyed]) -> Iterator[str]:

    head, *lines = aligned([PROJECT_HEADS, *map(_project_row, projects)])
    yield style(head, bold=True)
    for line, project in zip(lines, projects, strict=True):
        if project.error is None:
            yield line
        else:
            yield f"{line}  {style('failed', fg='red', bold=True)}: {printable(project.error)}"


def rule_table(report: Report) -> Iterator[str]:
    rows = [[f"{rule.code} {rule.name}", *map(str, rule.columns)] for rule in rule_totals(report)]
    head, *lines = aligned([RULE_HEADS, *rows])
    yield style(head, bold=True)
    yield from lines


def _project_row(project: Surveyed) -> list[str]:
    if project.error is not None:
        return [printable(project.path)]

    return [printable(project.path), *map(str, project_counts(project)), f"{project.seconds:.1f}"]
