"""Plot throughput against p99 latency, with a dot for each setting that was measured."""

import math
from collections.abc import Iterator
from itertools import groupby

from tensortune.core.durations import short_time
from tensortune.core.quantities import scaled
from tensortune.core.results.optimize import Comparison
from tensortune.core.results.serving import Point, Tuning
from tensortune.report.html.markup import Markup, tag
from tensortune.report.optimize.serving import frontier, setting
from tensortune.report.printable import shortened

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 1100, 440, 90, 330, 30, 60
MARGIN, LINES, LONGEST_LABEL = 1.3, 4, 40


def load_plot(comparison: Comparison, tuning: Tuning) -> Markup:
    parts = _Plot(tuning).parts(comparison)
    label = "Throughput against p99 latency"
    return tag(
        "svg.plot.load", *parts, viewBox=f"0 0 {WIDTH} {HEIGHT}", role="img", aria_label=label
    )


class _Plot:
    """Latency has a logarithmic scale, as batches double."""

    def __init__(self, tuning: Tuning) -> None:
        self._tuning = tuning
        times = [*(point.p99 for point in tuning.points), *filter(None, [tuning.budget])]
        self._least, self._most = min(times) / MARGIN, max(times) * MARGIN
        self._top = 1.1 * max(point.throughput for point in tuning.points)

    def _x(self, seconds: float) -> int:
        share = math.log(seconds / self._least) / math.log(self._most / self._least)
        return LEFT + round(share * (WIDTH - LEFT - RIGHT))

    def _y(self, throughput: float) -> int:
        return HEIGHT - BOTTOM - round(throughput / self._top * (HEIGHT - TOP - BOTTOM))

    def parts(self, comparison: Comparison) -> Iterator[Markup]:
        yield from self._axes()
        tuning = self._tuning
        if tuning.budget:
            x = self._x(tuning.budget)
            yield tag("line.budget", x1=x, x2=x, y1=TOP, y2=HEIGHT - BOTTOM)
            yield tag(
                "text", f"budget {short_time(tuning.budget)}", x=x, y=TOP - 8, text_anchor="middle"
            )
        for number, (trial, best) in enumerate(
            groupby(frontier(tuning), lambda point: point.trial)
        ):
            path = " ".join(f"{self._x(p.p99)},{self._y(p.throughput)}" for p in best)
            name, y = comparison.trials[trial].label, TOP + 24 * number
            dots = (self._dot(point, name) for point in tuning.points if point.trial == trial)
            key = tag("circle", cx=WIDTH - RIGHT + 30, cy=y, r=5)
            text = tag("text", shortened(name, LONGEST_LABEL), x=WIDTH - RIGHT + 42, y=y + 4)
            kind = (
                "chosen"
                if trial == tuning.chosen.trial
                else f"rival{number}"
                if trial
                else "original"
            )
            yield tag(f"g.{kind}", tag("polyline", points=path), *dots, key, text)
        x, y = self._x(tuning.chosen.p99), self._y(tuning.chosen.throughput)
        yield tag("circle.choice", cx=x, cy=y, r=10)
        yield tag(
            "text.heading",
            "chosen" if tuning.keeps_budget else "closest",
            x=x,
            y=y - 15,
            text_anchor="middle",
        )

    def _dot(self, point: Point, name: str) -> Markup:
        figures = f"p99 {short_time(point.p99)}, {scaled(point.throughput)} items a second"
        title = tag("title", f"{name}, {setting(point)}: {figures}")
        return tag("circle.dot", title, cx=self._x(point.p99), cy=self._y(point.throughput), r=5)

    def _axes(self) -> Iterator[Markup]:
        right, floor = WIDTH - RIGHT, HEIGHT - BOTTOM
        step = next(tick for tick in _ticks(self._top / LINES / 2, self._top))
        for value in (step * count for count in range(int(self._top / step) + 1)):
            y = self._y(value)
            yield tag("line.grid", x1=LEFT, x2=right, y1=y, y2=y)
            yield tag("text", scaled(value), x=LEFT - 8, y=y + 4, text_anchor="end")
        for seconds in list(_ticks(self._least, self._most)) or [self._tuning.chosen.p99]:
            x = self._x(seconds)
            yield tag("line.grid", x1=x, x2=x, y1=TOP, y2=floor)
            yield tag("text", short_time(seconds), x=x, y=floor + 20, text_anchor="middle")
        yield tag(
            "text.heading",
            "p99 latency",
            x=(LEFT + right) // 2,
            y=HEIGHT - 12,
            text_anchor="middle",
        )
        yield tag("text.heading", "Items/s", x=0, y=TOP - 8)


def _ticks(least: float, most: float) -> Iterator[float]:
    powers = range(math.floor(math.log10(least)), math.ceil(math.log10(most)) + 1)
    return (
        tick for n in powers for tick in (10.0**n * k for k in (1, 2, 5)) if least <= tick <= most
    )
