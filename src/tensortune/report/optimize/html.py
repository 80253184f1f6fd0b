"""A comparison as one page, which needs no script."""

from collections.abc import Iterator
from itertools import starmap

from tensortune import __version__
from tensortune.core.results.optimize import Comparison
from tensortune.report.html.chart import figure
from tensortune.report.html.document import document, section
from tensortune.report.html.markup import (
    Markup,
    preformatted,
    prose,
    streamed,
    table,
    table_row,
    tag,
)
from tensortune.report.optimize.load_plot import load_plot
from tensortune.report.optimize.messages import conditions, notes, rejections, tables, verdict
from tensortune.report.optimize.plots import latencies, speedups


def render_html(comparison: Comparison) -> Iterator[str]:
    title = f"tensortune {comparison.command}: {comparison.original}"
    return document(title, _body(comparison), ["report.css", "optimize.css"])


def _body(comparison: Comparison) -> Iterator[Markup]:
    yield tag(
        "header",
        tag("h1", "tensortune ", tag("span", f"{comparison.command} {comparison.original}")),
        tag("p.verdict", verdict(comparison)),
        *(tag("p.summary", prose(note)) for note in notes(comparison)),
    )
    yield from streamed("main", _sections(comparison))
    yield tag("footer", f"tensortune {__version__}. {conditions(comparison)}")


def _sections(comparison: Comparison) -> Iterator[Markup]:
    if comparison.tuning:
        caption = "Each dot is a batch size, with threads and copies. Point at one to see which."
        plot = figure(load_plot(comparison, comparison.tuning), caption)
        yield from section("Throughput and latency", [plot])
    if repository := comparison.repository:
        snippets = repository.command, repository.client
        yield from section("Triton", (tag("pre.command", preformatted(code)) for code in snippets))
    caption = "Times as fast as the original. The line is the interval of 95%."
    yield from section("Speed-up", [figure(speedups(comparison), caption)])
    caption = "The bar is the median of a call, and the line runs on to the 99th percentile."
    yield from section("Latency", [figure(latencies(comparison), caption)])
    for title, (heads, *rows) in tables(comparison).items():
        yield from section(title, table("table.numbers", title, heads, starmap(table_row, rows)))
    if left_out := [tag("p.notice", prose(rejection)) for rejection in rejections(comparison)]:
        yield from section("Left out", left_out)
