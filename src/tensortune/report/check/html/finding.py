"""One finding: its source, the evidence, the advice and the fix."""

from collections.abc import Iterator

from tensortune.core.quantities import counted
from tensortune.core.results.check import Finding, Fix, Level, Related
from tensortune.report.check.messages import place
from tensortune.report.html.markup import Markup, joined, prose, tag
from tensortune.report.printable import shortened

WIDEST_SOURCE = 400
LONGEST_LEAD = 200
"""Of a line that runs on for longer before its span, only the end is shown."""
DIFF_LINES = {"+": "ins", "-": "del", "@": "span.hunk"}


def finding_card(finding: Finding, project: int | None, has_page: bool) -> Markup:
    """Return a finding as an element that folds. `has_page` says that its rule can be linked."""
    return tag(
        f"details.finding.{finding.level}",
        _heading(finding),
        tag("div.body", *_body(finding, has_page)),
        open=finding.level is Level.WARNING,
        data_level=finding.level,
        data_rule=finding.code,
        data_fix=finding.fix.safety if finding.fix else "none",
        data_project=project,
    )


def _heading(finding: Finding) -> Markup:
    fix = finding.fix
    return tag(
        "summary",
        tag("span.badge.level", finding.level),
        " ",
        tag("span.message", tag("b", finding.code), " ", prose(finding.message)),
        " ",
        tag(f"span.badge.{fix.safety}", f"{fix.safety} fix") if fix else "",
        " ",
        tag(
            "span.where",
            tag("bdi.place", place(finding)),
            joined([" in ", tag("bdi", finding.function)]) if finding.function else "",
        ),
    )


def _body(finding: Finding, has_page: bool) -> Iterator[Markup]:
    if finding.source:
        yield tag("pre.source", *_excerpt(finding))
    if finding.related:
        yield _part("Evidence", tag("ol.evidence", *map(_link, finding.related)))
    if finding.advice:
        yield _part("Instead", tag("p", prose(finding.advice)))
    if finding.fix:
        yield _fix(finding.fix)
    name = f"{finding.code} {finding.name}"
    yield _part("Rule", tag("p", tag("a", name, href=f"#{finding.code}") if has_page else name))


def _part(label: str, *content: str) -> Markup:
    return joined([tag("span.label", label), " ", tag("div", *content), " "])


def _excerpt(finding: Finding) -> Iterator[Markup]:
    indent = min((_indent(line) for line in finding.source if line.strip()), default=0)
    for number, line in enumerate(finding.source, finding.line):
        start = finding.column - 1 if number == finding.line else _indent(line)
        end = finding.end_column - 1 if number == finding.end_line else len(line.rstrip())
        lead = line[min(indent, start) : start]
        yield tag(
            "span",
            lead if len(lead) <= LONGEST_LEAD else "..." + lead[-40:],
            tag("mark", shortened(line[start:end], WIDEST_SOURCE)),
            shortened(line[max(start, end) :], WIDEST_SOURCE),
            data_line=number,
        )
    if (rest := finding.end_line - finding.line + 1 - len(finding.source)) > 0:
        yield tag("span.rest", f"... {counted(rest, 'more line')}", data_line="")


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _link(link: Related) -> Markup:
    source = tag("code.line", shortened(link.source.strip(), WIDEST_SOURCE))
    return tag("li", prose(link.message), " ", tag("bdi.place", place(link)), " ", source)


def _fix(fix: Fix) -> Markup:
    # Source may hold other characters at which `splitlines` would split.
    lines = fix.diff.removesuffix("\n").split("\n")
    diff = tag("pre.diff", *map(_diff_line, lines)) if fix.diff else ""
    return _part(f"{fix.safety.capitalize()} fix", tag("p", prose(fix.message)), diff)


def _diff_line(line: str) -> Markup:
    return tag(DIFF_LINES.get(line[:1], "span"), shortened(line.removesuffix("\r"), WIDEST_SOURCE))
