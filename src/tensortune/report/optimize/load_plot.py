"""Plot throughput against p99 latency, with a dot for each setting that was measured."""

import math
from collections.abc import Iterator
from itertools import groupby

from tensortune.core.durations import short_time
from tensortune.core.quantities import scaled
from tensortune.core.results.optimize import Comparison
from tensortune.core.results.serving import Point, Tuning
from tensortune.report.html import chart
from tensortune.report.html.markup import Markup, tag
from tensortune.report.optimize.serving import frontier, setting
from tensortune.report.printable import shortened

HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 440, 90, chart.WIDTH - 330, 30, 380
"""The picture's height, and the edges of the plot within it. The legend is on the right."""
MARGIN, LINES, LONGEST_LABEL = 1.3, 4, 40


def load_plot(comparison: Comparison, tuning: Tuning) -> Markup:
    shapes = _Plot(tuning).shapes(comparison)
    return chart.svg("svg.plot.load", "Throughput against p99 latency", HEIGHT, shapes)


class _Plot:
    """The axes and dots of one plot. Latency has a logarithmic scale, as batches double."""

    def __init__(self, tuning: Tuning) -> None:
        self._tuning = tuning
        times = [*(point.p99 for point in tuning.points), *filter(None, [tuning.budget])]
        highest = max(point.throughput for point in tuning.points)
        self._x = chart.Scale(
            min(times) / MARGIN, max(times) * MARGIN, LEFT, RIGHT - LEFT, math.log
        )
        self._y = chart.Scale(0, 1.1 * highest, BOTTOM, TOP - BOTTOM)

    def _position(self, point: Point) -> tuple[int, int]:
        return self._x.pixel(point.p99), self._y.pixel(point.throughput)

    def shapes(self, comparison: Comparison) -> Iterator[Markup]:
        yield from self._axes()
        tuning = self._tuning
        if tuning.budget:
            x = self._x.pixel(tuning.budget)
            yield tag("line.budget", x1=x, x2=x, y1=TOP, y2=BOTTOM)
            yield chart.centred_text("text", f"budget {short_time(tuning.budget)}", x, TOP - 8)
        frontiers = groupby(frontier(tuning), lambda point: point.trial)
        for number, (trial, best) in enumerate(frontiers):
            path = " ".join(f"{x},{y}" for x, y in map(self._position, best))
            name, y = comparison.trials[trial].label, TOP + 24 * number
            dots = (self._dot(point, name) for point in tuning.points if point.trial == trial)
            key = tag("circle", cx=RIGHT + 30, cy=y, r=5)
            text = tag("text", shortened(name, LONGEST_LABEL), x=RIGHT + 42, y=y + 4)
            kind = f"rival{number}" if trial else "original"
            selector = "g.chosen" if trial == tuning.chosen.trial else f"g.{kind}"
            yield tag(selector, tag("polyline", points=path), *dots, key, text)
        x, y = self._position(tuning.chosen)
        label = "chosen" if tuning.keeps_budget else "closest"
        yield tag("circle.choice", cx=x, cy=y, r=10)
        yield chart.centred_text("text.heading", label, x, y - 15)

    def _dot(self, point: Point, name: str) -> Markup:
        figures = f"p99 {short_time(point.p99)}, {scaled(point.throughput)} items a second"
        x, y = self._position(point)
        title = tag("title", f"{name}, {setting(point)}: {figures}")
        return tag("circle.dot", title, cx=x, cy=y, r=5)

    def _axes(self) -> Iterator[Markup]:
        step = chart.tick_step(self._y.end / LINES / 2)
        for value in (step * count for count in range(int(self._y.end / step) + 1)):
            yield from chart.y_tick(scaled(value), self._y.pixel(value), LEFT, RIGHT)
        for seconds in chart.round_numbers(self._x.start, self._x.end) or [self._tuning.chosen.p99]:
            yield from chart.x_tick(
                short_time(seconds), self._x.pixel(seconds), TOP, BOTTOM, gap=20
            )
        yield chart.centred_text("text.heading", "p99 latency", (LEFT + RIGHT) // 2, HEIGHT - 12)
        yield tag("text.heading", "Items/s", x=0, y=TOP - 8)
