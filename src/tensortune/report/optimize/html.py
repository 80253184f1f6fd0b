"""A comparison as one page, which needs no script."""

from collections.abc import Iterator

from tensortune import __version__
from tensortune.core.results.optimize import Comparison
from tensortune.report.html.document import document, section
from tensortune.report.html.markup import Markup, escaped, prose, streamed, table, tag
from tensortune.report.optimize.load_plot import load_plot
from tensortune.report.optimize.messages import conditions, fates, notes, tables, verdict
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
        plot = _figure(load_plot(comparison, comparison.tuning), caption)
        yield from section("Throughput and latency", [plot])
    if repository := comparison.repository:
        yield from section("Triton", [_code(repository.command), _code(repository.client)])
    caption = "Times as fast as the original. The line is the interval of 95%."
    yield from section("Speed-up", [_figure(speedups(comparison), caption)])
    caption = "The bar is the median of a call, and the line runs on to the 99th percentile."
    yield from section("Latency", [_figure(latencies(comparison), caption)])
    for title, (heads, *rows) in tables(comparison).items():
        body = (
            tag("tr", tag("th", name, scope="row"), *(tag("td", cell) for cell in cells))
            for name, *cells in rows
        )
        yield from section(title, table("table.numbers", title, heads, body))
    if left_out := [tag("p.notice", prose(fate)) for fate in fates(comparison)]:
        yield from section("Left out", left_out)


def _code(text: str) -> Markup:
    return tag("pre.command", Markup("\n".join(map(escaped, text.splitlines()))))


def _figure(plot: Markup, caption: str) -> Markup:
    return tag("figure.scroller", plot, tag("figcaption", caption))
