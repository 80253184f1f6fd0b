"""Draw a bar for each model and batch size, with a line for its spread."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from tensortune.core.durations import short_time
from tensortune.core.results.optimize import Comparison, Speed, Status
from tensortune.report.html import chart
from tensortune.report.html.markup import Markup, tag
from tensortune.report.optimize.messages import gain
from tensortune.report.printable import shortened

LEFT, RIGHT, ROW, BAR = 300, chart.WIDTH - 190, 26, 16
LONGEST_LABEL = 40
MAX_TIMES_THE_BAR = 1.5
"""One slow run must not squeeze all bars."""


class Bar(NamedTuple):
    """A bar's length, the ends of the line for its spread, and its label."""

    value: float
    low: float
    high: float
    text: str


def speedups(comparison: Comparison) -> Markup:
    return _plot(comparison, "Speed-up", _speedup_bar)


def latencies(comparison: Comparison) -> Markup:
    return _plot(comparison, "Latency", _latency_bar)


def _speedup_bar(speed: Speed, status: Status) -> Bar:
    ratio = speed.speedup
    text = "1x" if status is Status.ORIGINAL else gain(ratio)
    return Bar(ratio.value, ratio.low, ratio.high, text)


def _latency_bar(speed: Speed, status: Status) -> Bar:
    text = f"{short_time(speed.p50)}, p99 {short_time(speed.p99)}"
    return Bar(speed.p50, speed.p50, speed.p99, text)


def _plot(comparison: Comparison, title: str, bar_of: Callable[[Speed, Status], Bar]) -> Markup:
    """Draw a group of bars for each batch size, each group on a scale of its own."""
    timed = {index: trial for index, trial in enumerate(comparison.trials) if trial.speeds}
    parts, top = [], 0
    for position, first in enumerate(comparison.trials[0].speeds):
        bars = {n: bar_of(t.speeds[position], t.status) for n, t in timed.items()}
        longest = MAX_TIMES_THE_BAR * max(bar.value for bar in bars.values())
        end = min(max(bar.high for bar in bars.values()), longest)
        parts.append(tag("text.heading", f"Batch size {first.batch_size:,}", x=0, y=top + ROW - 6))
        for index, bar in bars.items():
            top += ROW
            kind = "chosen" if index == comparison.chosen else timed[index].status
            parts.append(tag(f"g.{kind}", *_row(timed[index].label, bar, end, top)))
        top += ROW + 8
    return chart.svg("svg.plot", title, top, parts)


def _row(name: str, bar: Bar, end: float, top: int) -> Iterator[Markup]:
    scale = chart.Scale(0, end, LEFT, RIGHT - LEFT)
    value, low, high = (scale.pixel(min(each, end)) for each in (bar.value, bar.low, bar.high))

    middle = top + ROW // 2
    yield tag("title", f"{name}: {bar.text}")
    yield tag("text", shortened(name, LONGEST_LABEL), x=LEFT - 10, y=middle + 4, text_anchor="end")
    yield tag("rect", x=LEFT, y=middle - BAR // 2, width=value - LEFT, height=BAR, rx=3)
    yield tag("line", x1=low, x2=high, y1=middle, y2=middle)
    yield tag("text", bar.text, x=high + 8, y=middle + 4)
