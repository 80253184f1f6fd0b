"""A model's graph as one SVG picture, with blocks folded as far as its size needs.

Its looks are attributes and not a style sheet, as editors and converters read little CSS.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from tensortune.core.results.graph import Explanation
from tensortune.report.graph.box_style import (
    CRITICAL_COLOUR,
    HEAT_COLOURS,
    HEAT_NAMES,
    clipped,
    face,
    heat,
    share_name,
)
from tensortune.report.graph.box_tree import choose_open_boxes, fold
from tensortune.report.graph.boxes import ENTRY, EXIT, Box, Flow, Kind
from tensortune.report.graph.layout import Layout, Point, Size, Wire, lay_out
from tensortune.report.html.markup import Markup, streamed, tag

MAX_BOXES = 100
MARGIN, TITLE, LEGEND, NARROWEST = 12, 26, 96, 640
_TEXT, _FAINT, _LINE = "#1c2330", "#4a5464", "#8a94a4"
_FONTS = "Menlo, Consolas, 'DejaVu Sans Mono', monospace"


def render_svg(explanation: Explanation) -> Iterator[str]:
    root = fold(explanation).root
    picture = _Picture(explanation, choose_open_boxes(root, MAX_BOXES))
    picture.measure(root)
    inner_width, inner_height = picture.layouts[root].size
    width, height = max(inner_width + 2 * MARGIN, NARROWEST), inner_height + LEGEND + MARGIN
    content = [
        tag("title", explanation.path),
        tag("defs", _arrow("plain", _LINE), _arrow("critical", CRITICAL_COLOUR)),
        tag("rect", width=width, height=height, fill="white"),
        *_legend(explanation),
        *picture.inside(root, (width - inner_width) // 2, LEGEND),
    ]
    yield from streamed(
        "svg",
        content,
        xmlns="http://www.w3.org/2000/svg",
        width=width,
        height=height,
        viewBox=f"0 0 {width} {height}",
        font_family=_FONTS,
        font_size=12,
        fill=_TEXT,
    )
    yield "\n"


@dataclass
class _Picture:
    """Lays out the open boxes from the inside out, and then draws them."""

    explanation: Explanation
    opened: set[Box]
    layouts: dict[Box, Layout] = field(default_factory=dict)
    sizes: dict[Box, Size] = field(default_factory=dict)

    def measure(self, box: Box) -> Size:
        shown = face(box, self.explanation)
        size = shown.size
        if box in self.opened:
            self.layouts[box] = lay_out(box, [self.measure(each) for each in box.members])
            width, height = self.layouts[box].size
            title = round(len(shown.label) * 7.3 + len(shown.note) * 6.4) + 8
            size = max(width, title) + 2 * MARGIN, height + TITLE + MARGIN
        self.sizes[box] = size
        return size

    def inside(self, box: Box, left: int, top: int) -> Iterator[Markup]:
        layout = self.layouts[box]
        wires = [] if box.is_grid else [self._wire(box, *each) for each in box.wires.items()]
        yield tag("g", *wires, fill="none", transform=f"translate({left} {top})")
        for position, member in enumerate(box.members):
            (x, y), (width, height) = layout.centres[position], self.sizes[member]
            yield from self._box(member, left + x - width // 2, top + y - height // 2)

    def _box(self, box: Box, x: int, y: int) -> Iterator[Markup]:
        (width, height), shown = self.sizes[box], face(box, self.explanation)
        is_open = box in self.opened
        is_marked = box.is_critical and not is_open
        frame = tag(
            "rect",
            x=x,
            y=y,
            width=width,
            height=height,
            rx=20 if box.endpoint else 6,
            fill=_LINE if is_open else HEAT_COLOURS[heat(box.share)],
            fill_opacity="0.05" if is_open else None,
            stroke=CRITICAL_COLOUR if is_marked else _LINE,
            stroke_width=2 if is_marked or box.kind is Kind.CONTROL else 1,
            stroke_dasharray="5 3" if box.kind is Kind.GROUP else None,
        )
        start = x + (24 if box.members and not is_open else 10)
        after = round(len(shown.label) * 7.3) + 8
        note_x, note_y = (start + after, y + 17) if is_open else (start, y + 32)
        name = box.label if box.step is None else self.explanation.steps[box.step].name
        yield tag(
            "g",
            tag("title", clipped(name, 400)),
            frame,
            tag("text", "+", x=x + 9, y=y + 24) if box.members and not is_open else "",
            tag("text", shown.label, x=start, y=y + 17, font_weight="bold"),
            tag("text", shown.note, x=note_x, y=note_y, font_size="10.5", fill=_FAINT),
        )
        if is_open:
            yield from self.inside(box, x + (width - self.layouts[box].size[0]) // 2, y + TITLE)

    def _wire(self, box: Box, wire: Wire, flow: int) -> Markup:
        layout = self.layouts[box]
        route = layout.routes.get(wire) or self._straight(box, wire)
        path = "M{} {}C".format(*route[0]) + " ".join(f"{x} {y}" for x, y in route[1:])
        is_critical = bool(flow & Flow.CRITICAL)
        arrow = f"url(#{'critical' if is_critical else 'plain'})"
        return tag(
            "path",
            d=f"{path}v{MARGIN}" if wire[1] == EXIT else path,
            stroke=CRITICAL_COLOUR if is_critical else _LINE,
            stroke_width=2 if is_critical else None,
            stroke_dasharray="1 3" if flow & Flow.BACK else None if flow & Flow.DATA else "5 3",
            opacity=None if wire in layout.routes else "0.35",
            marker_end=None if wire[1] == EXIT else arrow,
        )

    def _straight(self, box: Box, wire: Wire) -> list[Point]:
        def end(position: int, side: int) -> Point:
            x, y = self.layouts[box].centres[position]
            height = 0 if position in (ENTRY, EXIT) else self.sizes[box.members[position]][1]
            return x, y + side * height // 2

        tail, head = end(wire[0], 1), end(wire[1], -1)
        return [tail, (tail[0], tail[1] + 20), (head[0], head[1] - 20), head]


def _arrow(name: str, colour: str) -> Markup:
    tip = tag("path", d="M0 0L7 3.5L0 7z", fill=colour)
    size = dict.fromkeys(["markerWidth", "markerHeight", "refX"], 7)
    return tag(
        "marker", tip, id=name, refY="3.5", orient="auto", markerUnits="userSpaceOnUse", **size
    )


def _legend(explanation: Explanation) -> Iterator[Markup]:
    yield tag(
        "text", clipped(explanation.path, 68), x=MARGIN, y=24, font_size=14, font_weight="bold"
    )
    yield tag("text", share_name(explanation), x=MARGIN, y=49)
    for index, (name, colour) in enumerate(zip(HEAT_NAMES, HEAT_COLOURS, strict=True)):
        x = 232 + 52 * index
        yield tag("rect", x=x, y=35, width=52, height=20, fill=colour, stroke=_LINE)
        yield tag("text", name, x=x + 26, y=49, text_anchor="middle", font_size="10.5")
    keys = "Blue: critical path. Dashed: control edge. Dotted: next pass. +: folded."
    yield tag("text", keys, x=MARGIN, y=76, fill=_FAINT)
