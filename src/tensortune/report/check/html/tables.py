"""The tables of a survey, of skipped files and of limits."""

from collections.abc import Iterable, Iterator
from itertools import starmap

from tensortune.core.results.check import Limit, Report, Skipped, Surveyed
from tensortune.report.check.messages import line_place, skip_label
from tensortune.report.check.survey import (
    PROJECT_HEADS,
    RULE_HEADS,
    RuleTotal,
    project_counts,
    rule_totals,
)
from tensortune.report.html.markup import Markup, prose, table, table_row, tag


def project_table(projects: Iterable[Surveyed]) -> Iterator[Markup]:
    rows = starmap(_project, enumerate(projects))
    return table("table.numbers", "Projects", PROJECT_HEADS, rows)


def rule_table(report: Report) -> Iterator[Markup]:

    return table("table.numbers", "Totals by rule", RULE_HEADS, map(_rule, rule_totals(report)))


def skipped_table(skipped: Iterable[Skipped]) -> Iterator[Markup]:
    return table("table", "Skipped files", ["File", "Status", "Reason"], map(_skip, skipped))


def limit_table(limits: Iterable[Limit]) -> Iterator[Markup]:
    label = "Where the analysis was cut short"
    return table("table", label, ["Place", "Rule", "Reason"], map(_limit, limits))


def _project(index: int, project: Surveyed) -> Markup:
    name = tag("bdi", project.path)
    if project.error is not None:
        error = tag("td.failed", f"failed: {project.error}", colspan=5)
        return tag("tr", tag("th", name, scope="row"), error)
    if project.counts:
        name = tag("a", name, href="#findings", data_project=index)

    seconds = tag("td", f"{project.seconds:.1f}")
    return tag("tr", tag("th", name, scope="row"), *map(_number, project_counts(project)), seconds)


def _rule(rule: RuleTotal) -> Markup:
    name = f"{rule.code} {rule.name}"

    return tag("tr", tag("th", name, scope="row"), *map(_number, rule.columns))


def _number(count: int) -> Markup:
    return tag("td" if count else "td.zero", str(count))


def _skip(skip: Skipped) -> Markup:
    return table_row(tag("bdi.place", skip.path), skip_label(skip), prose(skip.reason))


def _limit(limit: Limit) -> Markup:
    return table_row(tag("bdi.place", line_place(limit)), limit.code, prose(limit.reason))
