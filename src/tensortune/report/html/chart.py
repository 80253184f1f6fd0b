"""Scales, ticks and frames for the SVG charts of all pages."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from tensortune.report.html.markup import Markup, tag

WIDTH = 1100


class Scale(NamedTuple):
    """Maps the values from `start` to `end` onto `length` pixels, beginning at `origin`."""

    start: float
    end: float
    origin: int
    length: int
    """Negative for an axis that runs upward."""
    transform: Callable[[float], float] = float
    """`math.log` makes the axis logarithmic."""

    def offset(self, value: float) -> float:
        """Return the exact distance from `origin`."""
        start, end = self.transform(self.start), self.transform(self.end)
        return self.length * (self.transform(value) - start) / (end - start)

    def pixel(self, value: float) -> int:
        return self.origin + round(self.offset(value))


def round_numbers(least: float, most: float) -> list[float]:
    """Return the numbers within a range that are 1, 2 or 5 times a power of ten."""
    powers = range(math.floor(math.log10(least)), math.ceil(math.log10(most)) + 1)
    numbers = (10.0**power * factor for power in powers for factor in (1, 2, 5))
    return [number for number in numbers if least <= number <= most]


def tick_step(least: float) -> float:
    """Return the smallest round distance between ticks that is no less than this."""
    return round_numbers(least, 10 * least)[0]


def x_tick(label: str, x: int, top: int, bottom: int, gap: int) -> Iterator[Markup]:
    """Draw a vertical grid line, with its label `gap` pixels below it."""
    yield tag("line.grid", x1=x, x2=x, y1=top, y2=bottom)
    yield centred_text("text", label, x, bottom + gap)


def y_tick(label: str, y: int, left: int, right: int) -> Iterator[Markup]:
    """Draw a horizontal grid line, with its label on the left."""
    yield tag("line.grid", x1=left, x2=right, y1=y, y2=y)
    yield tag("text", label, x=left - 8, y=y + 4, text_anchor="end")


def centred_text(selector: str, text: str, x: int, y: int) -> Markup:
    return tag(selector, text, x=x, y=y, text_anchor="middle")


def svg(selector: str, label: str, height: int, shapes: Iterable[Markup]) -> Markup:
    """Put shapes into an `svg` element of `WIDTH` units. `label` is for screen readers."""
    return tag(selector, *shapes, viewBox=f"0 0 {WIDTH} {height}", role="img", aria_label=label)


def figure(drawing: Markup, caption: str) -> Markup:
    return tag("figure.scroller", drawing, tag("figcaption", caption))
