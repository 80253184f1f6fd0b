"""The tables of a survey, of skipped files and of limits."""

from collections.abc import Iterable, Iterator
from itertools import starmap

from tensortune.core.results.check import Level, Limit, Report, Skipped, Surveyed
from tensortune.report.check.messages import line_place, skip_label
from tensortune.report.check.survey import RuleTotal, rule_totals
from tensortune.report.html.markup import Markup, prose, table, tag


def project_table(projects: Iterable[Surveyed]) -> Iterator[Markup]:
    heads = ["Project", "Files", "Warnings", "Notes", "Skipped", "Seconds"]
    return table("table.numbers", "Projects", heads, starmap(_project, enumerate(projects)))


def rule_table(report: Report) -> Iterator[Markup]:
    heads = ["Rule", "Warnings", "Notes", "Projects"]
    return table("table.numbers", "Totals by rule", heads, map(_rule, rule_totals(report)))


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
    counts = project.files, project.count(Level.WARNING), project.count(Level.NOTE), project.skipped
    seconds = tag("td", f"{project.seconds:.1f}")
    return tag("tr", tag("th", name, scope="row"), *map(_number, counts), seconds)


def _rule(rule: RuleTotal) -> Markup:
    name = f"{rule.code} {rule.name}"
    counts = rule.counts[Level.WARNING], rule.counts[Level.NOTE], rule.projects
    return tag("tr", tag("th", name, scope="row"), *map(_number, counts))


def _number(count: int) -> Markup:
    return tag("td" if count else "td.zero", str(count))


def _skip(skip: Skipped) -> Markup:
    path = tag("th", tag("bdi.place", skip.path), scope="row")
    return tag("tr", path, tag("td", skip_label(skip)), tag("td", prose(skip.reason)))


def _limit(limit: Limit) -> Markup:
    place = tag("th", tag("bdi.place", line_place(limit)), scope="row")
    return tag("tr", place, tag("td", limit.code), tag("td", prose(limit.reason)))
