"""A check's HTML page. It holds everything as HTML, and its script only hides and sorts."""

from collections.abc import Iterable, Iterator
from itertools import chain

from tensortune import __version__
from tensortune.core.quantities import counted
from tensortune.core.results.check import Level, Report, RulePage
from tensortune.report.check.html.filters import filters
from tensortune.report.check.html.finding import finding_card
from tensortune.report.check.html.tables import (
    limit_table,
    project_table,
    rule_table,
    skipped_table,
)
from tensortune.report.check.messages import scope, summary
from tensortune.report.check.survey import project_finder
from tensortune.report.html.document import document, section
from tensortune.report.html.markdown import markdown
from tensortune.report.html.markup import Markup, prose, streamed, tag


def render_html(report: Report, lowest: Level) -> Iterator[str]:
    title = f"tensortune: {counted(report.count(Level.WARNING), 'warning')}"
    return document(title, _body(report, lowest), ["report.css"], "report.js")


def _body(report: Report, lowest: Level) -> Iterator[Markup]:
    sections: dict[str, Iterable[Markup]] = {}
    if report.projects is not None:
        sections["Survey"] = streamed(
            "div.survey", chain(project_table(report.projects), rule_table(report))
        )
    sections["Findings"] = _findings(report, lowest)
    if report.skipped:
        sections["Skipped"] = skipped_table(report.skipped)
    if report.limits:
        sections["Limits"] = limit_table(report.limits)
    if report.rules:
        sections["Rules"] = map(_rule, report.rules)
    yield _header(report, lowest, sections)
    yield from streamed("main", chain.from_iterable(map(section, sections, sections.values())))
    yield tag("footer", f"tensortune {__version__}")


def _header(report: Report, lowest: Level, sections: Iterable[str]) -> Markup:
    links = (tag("a", title, href=f"#{title.lower()}") for title in sections)
    return tag(
        "header",
        tag("div.title", tag("h1", "tensortune ", tag("span", "report")), tag("nav", *links)),
        tag("ul.totals", *_totals(report)),
        tag("p.summary", prose(" ".join(summary(report, lowest)))),
        *(tag("p.notice", prose(notice)) for notice in report.notices),
    )


def _totals(report: Report) -> Iterator[Markup]:
    totals = [
        ("li.warning", "Warnings", report.count(Level.WARNING)),
        ("li.note", "Notes", report.count(Level.NOTE)),
        ("li.dismissed", "Dismissed", report.count(Level.DISMISSED)),
        ("li", "Files", report.files),
    ]
    if report.projects is not None:
        totals.append(("li", "Projects", len(report.projects)))
    for selector, label, count in totals:
        yield tag(selector if count else "li", tag("b", f"{count:,}"), " ", label)


def _findings(report: Report, lowest: Level) -> Iterator[Markup]:
    if not any(report.shown(lowest)):
        wanted = {Level.WARNING: "warnings", Level.NOTE: "warnings or notes"}
        yield tag("p.empty", f"No {wanted.get(lowest, 'findings')} in {scope(report)}.")
        return
    yield filters(report, lowest)
    yield tag(
        "p.status",
        tag("output", "Loading...", id="count"),
        tag("button", "Clear filters", type="reset", form="filters"),
        tag("button", "Expand all", type="button", id="expand"),
        tag("button", "Collapse all", type="button", id="collapse"),
    )
    yield from streamed("div", _cards(report, lowest), id="list")
    yield tag("p.empty", "No finding matches these filters.", id="no-match", hidden=True)
    yield tag("button", type="button", id="more", hidden=True)


def _cards(report: Report, lowest: Level) -> Iterator[Markup]:
    """Yield the findings, the most serious first, as in the text report."""
    project_of = project_finder(report)
    explained = {rule.code for rule in report.rules}
    for level in Level:
        if level.rank >= lowest.rank:
            for finding in report.shown_at(level):
                yield finding_card(finding, project_of(finding), finding.code in explained)


def _rule(rule: RulePage) -> Markup:
    heading = tag("summary", tag("b", f"{rule.code} {rule.name}"), " ", prose(rule.summary))
    # A link to what lies within a closed `details` opens it, also without a script.
    page = tag("div.page", markdown(rule.page.removeprefix(rule.summary)), id=rule.code)
    return tag("details.rule", heading, page)
