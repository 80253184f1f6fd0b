"""The tables that end the text report of a survey."""

from collections.abc import Iterator, Sequence

from click import style

from tensortune.core.results.check import Level, Report, Surveyed
from tensortune.report.check.survey import rule_totals
from tensortune.report.printable import printable
from tensortune.report.text_tables import aligned


def project_table(projects: Sequence[Surveyed]) -> Iterator[str]:
    heads = ["Project", "Files", "Warnings", "Notes", "Skipped", "Seconds"]
    head, *lines = aligned([heads, *map(_project_row, projects)])
    yield style(head, bold=True)
    for line, project in zip(lines, projects, strict=True):
        if project.error is None:
            yield line
        else:
            yield f"{line}  {style('failed', fg='red', bold=True)}: {printable(project.error)}"


def rule_table(report: Report) -> Iterator[str]:
    rows = [["Rule", "Warnings", "Notes", "Projects"]]
    for rule in rule_totals(report):
        numbers = rule.counts[Level.WARNING], rule.counts[Level.NOTE], rule.projects
        rows.append([f"{rule.code} {rule.name}", *map(str, numbers)])
    head, *lines = aligned(rows)
    yield style(head, bold=True)
    yield from lines


def _project_row(project: Surveyed) -> list[str]:
    if project.error is not None:
        return [printable(project.path)]
    counts = project.files, project.count(Level.WARNING), project.count(Level.NOTE), project.skipped
    return [printable(project.path), *map(str, counts), f"{project.seconds:.1f}"]
