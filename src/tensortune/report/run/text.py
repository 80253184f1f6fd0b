"""A run's text report."""

from collections.abc import Iterator

from click import style

from tensortune.core.durations import duration
from tensortune.core.results.run import Event, RunReport
from tensortune.report.printable import printable, shortened
from tensortune.report.run.messages import foresight, gap, headline, remarks, where

MAX_EVENTS, MAX_GAPS = 10, 5
WIDEST_SOURCE = 120


def render_text(report: RunReport) -> Iterator[str]:
    return (f"{line}\n" for line in _lines(report))


def _lines(report: RunReport) -> Iterator[str]:
    yield f"{style('tensortune:', bold=True)} {headline(report)}"
    for event in report.events[:MAX_EVENTS]:
        yield ""
        yield from _event(event)
    rest, gaps = report.events[MAX_EVENTS:], report.not_measured
    closing = []
    if rest:
        seconds = duration(sum(event.seconds for event in rest))
        closing.append(f"{len(rest)} more lost {seconds}; the other formats list them.")
    closing += [f"Not measured: {gap(each)}" for each in gaps[:MAX_GAPS]]
    if len(gaps) > MAX_GAPS:
        closing.append(f"Not measured: {len(gaps) - MAX_GAPS} more; the other formats list them.")
    closing += remarks(report)
    if closing and report.events:
        yield ""
    yield from map(printable, closing)


def _event(event: Event) -> Iterator[str]:
    label = style(" ".join(filter(None, [event.kind, event.code])), fg="yellow", bold=True)
    place = style(printable(where(event.place)), bold=True)
    yield f"{place}: {label} lost {style(duration(event.seconds), bold=True)}"
    if event.source:
        yield f"  {event.place.line} | {printable(shortened(event.source, WIDEST_SOURCE))}"
    yield f"  {printable(event.reason)}"
    yield f"  {style('instead:', fg='green', bold=True)} {printable(event.advice)}"
    yield f"  `check` {printable(foresight(event))}."
