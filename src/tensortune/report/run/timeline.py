"""Draw step time over the run, and below it a lane for each event."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tensortune.core.durations import duration
from tensortune.core.results.run import Event, RunReport, Steps
from tensortune.report.html.markup import Markup, tag
from tensortune.report.run.messages import where

WIDTH, LEFT, RIGHT, TOP = 1100, 70, 20, 14
PLOT_HEIGHT, LANE_HEIGHT, AXIS_HEIGHT = 200, 38, 30
MAX_LANES = 12
MARK_WIDTH = 3


class Scale(NamedTuple):
    """Maps the stretch of the run in which anything was seen onto the drawing."""

    start: float
    end: float

    def x(self, time: float) -> int:
        return LEFT + round((WIDTH - LEFT - RIGHT) * (time - self.start) / (self.end - self.start))


def timeline(report: RunReport) -> Markup | None:
    events = report.events[:MAX_LANES]
    times = [moment.time for event in events for moment in event.moments]
    times += [moment.time for moment in report.steps.moments] if report.steps else []
    if not times:
        return None
    margin = max((max(times) - min(times)) / 50, 0.001)
    scale = Scale(max(min(times) - margin, 0), max(times) + margin)
    lanes_top = TOP + (PLOT_HEIGHT + 10 if report.steps else 0)
    bottom = lanes_top + LANE_HEIGHT * len(events)
    parts = [*_time_axis(scale, bottom), *(_steps(report.steps, scale) if report.steps else ())]
    for index, event in enumerate(events):
        parts.append(_lane(event, index, scale, lanes_top + LANE_HEIGHT * index))
    box = f"0 0 {WIDTH} {bottom + AXIS_HEIGHT}"
    return tag("svg.timeline", *parts, viewBox=box, role="img", aria_label="Step time and events")


def _time_axis(scale: Scale, bottom: int) -> Iterator[Markup]:
    unit, name = _unit(scale.end - scale.start)
    rough = (scale.end - scale.start) / unit / 8
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    for index in range(math.ceil(scale.start / unit / step), int(scale.end / unit / step) + 1):
        x = scale.x(index * step * unit)
        yield tag("line.grid", x1=x, x2=x, y1=TOP, y2=bottom)
        yield tag("text", f"{index * step:g} {name}", x=x, y=bottom + 18, text_anchor="middle")


def _unit(span: float) -> tuple[int, str]:
    return (3600, "h") if span > 3 * 3600 else (60, "min") if span > 180 else (1, "s")


def _steps(steps: Steps, scale: Scale) -> Iterator[Markup]:
    """The axis is logarithmic, as one trace may take a thousand steps' time."""
    times: Sequence[float] = [max(m.seconds / m.count, 1e-5) for m in steps.moments]
    low, high = math.floor(math.log10(min(times))), math.floor(math.log10(max(times))) + 1

    def y(exponent: float) -> int:
        return TOP + round(PLOT_HEIGHT * (high - exponent) / (high - low))

    for exponent in range(low, high + 1):
        level = y(exponent)
        label = f"{10.0**exponent:g} s" if exponent >= 0 else f"{10.0 ** (exponent + 3):g} ms"
        yield tag("line.grid", x1=LEFT, x2=WIDTH - RIGHT, y1=level, y2=level)
        yield tag("text", label, x=LEFT - 8, y=level + 4, text_anchor="end")
    points = [
        (scale.x(m.time), y(math.log10(t))) for m, t in zip(steps.moments, times, strict=True)
    ]
    yield tag("polyline.steps", points=" ".join(f"{x},{y}" for x, y in points))
    for (x, height), time in zip(points, times, strict=True):
        yield tag("circle.step", tag("title", f"{duration(time)} a step"), cx=x, cy=height, r=2)


def _lane(event: Event, index: int, scale: Scale, top: int) -> Markup:
    places = sorted({scale.x(m.time) // MARK_WIDTH * MARK_WIDTH for m in event.moments})
    marks = (tag("rect", x=x, y=top + 20, width=MARK_WIDTH, height=12) for x in places)
    label = f"{where(event.place)}: {event.kind}, {duration(event.seconds)}"
    text = tag("text", label, x=LEFT, y=top + 15)
    return tag(f"a.lane.{event.kind}", text, *marks, href=f"#event-{index}")
