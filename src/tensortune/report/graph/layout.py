"""Have Graphviz place the members of one box. It is given numbers, and never a name."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import pygraphviz

from tensortune.report.graph.boxes import ENTRY, EXIT, Box, Flow

Size = tuple[int, int]
Point = tuple[int, int]
Wire = tuple[int, int]

SPANS_PER_MEMBER = 6
"""Each row that a routed wire passes costs Graphviz as much as a node."""
_POINTS_PER_INCH = 72


@dataclass(frozen=True, slots=True)
class Layout:
    """Where a box's members and wires lie, in pixels from the top left."""

    size: Size
    centres: dict[int, Point]
    """Of the members by their positions, and of `ENTRY` and `EXIT` if a wire has them."""
    routes: dict[Wire, list[Point]]
    """Cubic Bezier curves from tail to head. A crowded box has none for its longest wires."""


def lay_out(box: Box, sizes: Sequence[Size]) -> Layout:
    """Place a box's members, which have these sizes: in a grid, or else in layers."""
    nodes = "".join(
        f"{position}[width={width / _POINTS_PER_INCH:.3f} height={height / _POINTS_PER_INCH:.3f}]"
        for position, (width, height) in enumerate(sizes)
    )
    if box.is_grid:
        width, height = (sum(size[axis] for size in sizes) for axis in (0, 1))
        columns = math.ceil(math.sqrt(len(sizes) * height / width * 1.2))
        return _run("osage", f"pack=12 packmode=array_i{columns} {nodes}")
    wires = _routed(box)
    for port, rank in (ENTRY, "source"), (EXIT, "sink"):
        if any(port in wire for wire in box.wires):
            nodes += f"{{rank={rank} {port}[width=.02 height=.02]}}"
    edges = "".join(
        f"{tail}->{head}[weight={4 if flow & Flow.CRITICAL else 1}]"
        for (tail, head), flow in wires.items()
    )
    return _run("dot", f"nodesep=.22 ranksep=.32 nslimit=4 {nodes}{edges}")


def _routed(box: Box) -> dict[Wire, int]:
    """Choose the wires that Graphviz routes: the critical ones, then the shortest that fit."""
    wires = dict(box.wires)
    rows = dict.fromkeys(range(len(box.members)), 1)
    for tail, head in sorted(wires):
        if 0 <= tail < head:
            rows[head] = max(rows[head], rows[tail] + 1)
    rows |= {ENTRY: 0, EXIT: max(rows.values(), default=0) + 1}
    spans = {(tail, head): max(1, abs(rows[head] - rows[tail])) for tail, head in wires}
    room = SPANS_PER_MEMBER * len(rows)
    for wire in sorted(wires, key=lambda wire: (not wires[wire] & Flow.CRITICAL, spans[wire])):
        room -= spans[wire]
        if room < 0:
            del wires[wire]
    return dict(sorted(wires.items()))


@lru_cache(maxsize=256)  # Layers repeat.
def _run(program: str, statements: str) -> Layout:
    defaults = 'node[shape=box fixedsize=true label=""] edge[dir=none]'
    graph = pygraphviz.AGraph(string=f"digraph{{{defaults} {statements}}}")
    text = graph.draw(format="plain", prog=program).decode()
    graph.close()
    header, *lines = (line.split() for line in text.splitlines())
    width, height = (round(float(word) * _POINTS_PER_INCH) for word in header[2:])

    def points(words: list[str]) -> list[Point]:
        numbers = [round(float(word) * _POINTS_PER_INCH) for word in words]
        return [(x, height - y) for x, y in zip(numbers[::2], numbers[1::2], strict=True)]

    return Layout(
        (width, height),
        {int(words[1]): points(words[2:4])[0] for words in lines if words[0] == "node"},
        {
            (int(words[1]), int(words[2])): points(words[4 : 4 + 2 * int(words[3])])
            for words in lines
            if words[0] == "edge"
        },
    )
