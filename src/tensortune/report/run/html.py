"""A run's report as one page, which needs no script."""

import shlex
from collections.abc import Iterator

from tensortune import __version__
from tensortune.core.durations import duration
from tensortune.core.results.run import Event, RunReport
from tensortune.report.html.chart import figure
from tensortune.report.html.document import document, section
from tensortune.report.html.markup import Markup, prose, streamed, tag
from tensortune.report.run.messages import confirmed, foresight, gap, headline, remarks, where
from tensortune.report.run.timeline import timeline


def render_html(report: RunReport) -> Iterator[str]:
    return document(f"tensortune: {headline(report)}", _body(report), ["report.css", "run.css"])


def _body(report: RunReport) -> Iterator[Markup]:
    command = shlex.join(report.command)
    yield tag(
        "header",
        tag("h1", "tensortune ", tag("span", "run")),
        tag("ul.totals", *_totals(report)),
        tag("p.summary", headline(report), " It ran ", tag("code.command", command), "."),
        *(tag("p.summary", prose(remark)) for remark in remarks(report)),
    )
    yield from streamed("main", _sections(report))
    versions = (f"{name} {version}" for name, version in report.frameworks.items())
    yield tag("footer", ", ".join([f"tensortune {__version__}", *versions]))


def _totals(report: RunReport) -> Iterator[Markup]:
    is_measured = all(each.kind for each in report.not_measured)
    no_loss = "Nothing" if is_measured else "?"
    lost = duration(report.lost_seconds) if report.events else no_loss
    yield tag("li.warning" if report.events else "li", tag("b", lost), " Lost")
    yield tag("li", tag("b", duration(report.seconds)), " Run time")
    if report.steps:
        yield tag("li", tag("b", f"{report.steps.count:,}"), " Steps")
    if report.events:
        foreseen = sum(bool(confirmed(event)) for event in report.events)
        yield tag("li", tag("b", f"{foreseen} of {len(report.events)}"), " Foreseen by check")


def _sections(report: RunReport) -> Iterator[Markup]:
    if drawing := timeline(report):
        caption = "Time counts from the start of the program."
        if report.steps:
            caption += f" The line is the time between two passes of {where(report.steps.place)}."
        yield from section("Timeline", [figure(drawing, caption)])
    if report.events:
        yield from section("Events", (_card(*each) for each in enumerate(report.events)))
    if report.not_measured:
        yield from section("Not measured", (tag("p.notice", gap(g)) for g in report.not_measured))


def _card(index: int, event: Event) -> Markup:

    return tag(
        f"article.event.{event.kind}",
        tag(
            "h3",
            duration(event.seconds),
            tag("span.badge", " ".join(filter(None, [event.kind, event.code]))),
            tag("span.place", where(event.place)),
        ),
        tag("pre", event.source) if event.source else "",
        tag("p", prose(event.reason)),
        tag("p", tag("b", "Instead: "), prose(event.advice)),
        tag("p.summary", prose(f"`check` {foresight(event)}.")),
        id=f"event-{index}",
    )
