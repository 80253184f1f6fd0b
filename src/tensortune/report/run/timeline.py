"""Draw step time over the run, and below it a lane for each event."""

import math
from collections.abc import Iterator

from tensortune.core.durations import duration
from tensortune.core.results.run import Event, RunReport, Steps
from tensortune.report.html import chart
from tensortune.report.html.markup import Markup, tag
from tensortune.report.run.messages import where

LEFT, RIGHT, TOP = 70, chart.WIDTH - 20, 14
PLOT_HEIGHT, LANE_HEIGHT, AXIS_HEIGHT = 200, 38, 30
MAX_LANES = 12
MARK_WIDTH = 3


def timeline(report: RunReport) -> Markup | None:
    """Draw the stretch of the run in which anything was seen; None if nothing was."""
    events = report.events[:MAX_LANES]
    times = [time_bin.time for event in events for time_bin in event.bins]
    times += [time_bin.time for time_bin in report.steps.bins] if report.steps else []
    if not times:
        return None
    margin = max((max(times) - min(times)) / 50, 0.001)
    scale = chart.Scale(max(min(times) - margin, 0), max(times) + margin, LEFT, RIGHT - LEFT)
    lanes_top = TOP + (PLOT_HEIGHT + 10 if report.steps else 0)
    bottom = lanes_top + LANE_HEIGHT * len(events)
    parts = [*_time_axis(scale, bottom), *(_steps(report.steps, scale) if report.steps else ())]
    for index, event in enumerate(events):
        parts.append(_lane(event, index, scale, lanes_top + LANE_HEIGHT * index))
    return chart.svg("svg.timeline", "Step time and events", bottom + AXIS_HEIGHT, parts)


def _time_axis(scale: chart.Scale, bottom: int) -> Iterator[Markup]:
    unit, name = _unit(scale.end - scale.start)
    step = chart.tick_step((scale.end - scale.start) / unit / 8)
    for index in range(math.ceil(scale.start / unit / step), int(scale.end / unit / step) + 1):
        x = scale.pixel(index * step * unit)
        yield from chart.x_tick(f"{index * step:g} {name}", x, TOP, bottom, gap=18)


def _unit(span: float) -> tuple[int, str]:
    return (3600, "h") if span > 3 * 3600 else (60, "min") if span > 180 else (1, "s")


def _steps(steps: Steps, scale: chart.Scale) -> Iterator[Markup]:
    """Plot the step time on a logarithmic axis, as one trace may take a thousand steps' time."""
    times = [max(m.seconds / m.count, 1e-5) for m in steps.bins]
    low, high = math.floor(math.log10(min(times))), math.floor(math.log10(max(times))) + 1

    exponents = chart.Scale(high, low, TOP, PLOT_HEIGHT)

    for exponent in range(low, high + 1):
        label = f"{10.0**exponent:g} s" if exponent >= 0 else f"{10.0 ** (exponent + 3):g} ms"
        yield from chart.y_tick(label, exponents.pixel(exponent), LEFT, RIGHT)
    xs = [scale.pixel(time_bin.time) for time_bin in steps.bins]
    ys = [exponents.pixel(math.log10(time)) for time in times]
    yield tag("polyline.steps", points=" ".join(f"{x},{y}" for x, y in zip(xs, ys, strict=True)))
    for x, y, time in zip(xs, ys, times, strict=True):
        yield tag("circle.step", tag("title", f"{duration(time)} a step"), cx=x, cy=y, r=2)


def _lane(event: Event, index: int, scale: chart.Scale, top: int) -> Markup:
    places = sorted({scale.pixel(m.time) // MARK_WIDTH * MARK_WIDTH for m in event.bins})
    marks = (tag("rect", x=x, y=top + 20, width=MARK_WIDTH, height=12) for x in places)
    label = f"{where(event.place)}: {event.kind}, {duration(event.seconds)}"
    text = tag("text", label, x=LEFT, y=top + 15)
    return tag(f"a.lane.{event.kind}", text, *marks, href=f"#event-{index}")
