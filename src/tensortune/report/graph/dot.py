"""A model's whole graph in Graphviz's DOT language."""

import re
from collections.abc import Iterator
from itertools import count, pairwise

from tensortune.core.quantities import percent, shown_shape
from tensortune.core.results.graph import Explanation, Step
from tensortune.report.graph.box_style import (
    CRITICAL_COLOUR,
    HEAT_COLOURS,
    clipped,
    heat,
    share_name,
)
from tensortune.report.graph.boxes import Flow, Kind, edges_into, is_given_by_node, nest

LONGEST_NAME = 200
_CRITICAL = f'color="{CRITICAL_COLOUR}" penwidth=2'
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
_BEYOND_ENTITIES = re.compile("[\U00010000-\U0010ffff]")
"""Graphviz turns an entity for one of these into broken UTF-8."""
_EDGES = {
    Flow.DATA: "",
    Flow.CONTROL: "style=dashed",
    Flow.BACK: 'style=dotted label="next pass" constraint=false',
}


def render_dot(explanation: Explanation) -> Iterator[str]:
    """Yield the graph. Nodes go by their index, so that a name is only ever a label."""
    steps, schedule = explanation.steps, explanation.schedule
    path = schedule.critical_path if schedule else ()
    legend = f"Fill: {share_name(explanation).lower()}. Blue: the critical path."
    yield "digraph model {\n"
    yield f"  graph [label={_text(explanation.path, legend)} labelloc=t fontname=Helvetica];\n"
    yield '  node [shape=box style="rounded,filled" fillcolor=white fontname=Helvetica];\n'
    yield from _clusters(explanation, set(path))
    critical = set(pairwise(path))
    for index, step in enumerate(steps):
        for other, flow in edges_into(step):
            style = f"{_EDGES[flow]} {_CRITICAL if (other, index) in critical else ''}".strip()
            yield f"  n{other} -> n{index}{f' [{style}]' if style else ''};\n"
    for kind, ends in ("input", explanation.inputs), ("output", explanation.outputs):
        for position, end in enumerate(ends):
            if kind == "output" or not is_given_by_node(end, steps):
                name, label = f"{kind}{position}", (end.value.name, shown_shape(end.value.shape))
                yield f"  {name} [label={_text(*label)} shape=ellipse];\n"
                for index in end.nodes:
                    tail, head = (name, f"n{index}") if kind == "input" else (f"n{index}", name)
                    yield f"  {tail} -> {head};\n"
    yield "}\n"


def _clusters(explanation: Explanation, path: set[int]) -> Iterator[str]:
    root, _ = nest(explanation, range(len(explanation.steps)))
    numbers, trail = count(), [iter(root.members)]
    while trail:
        box, indent = next(trail[-1], None), "  " * len(trail)
        if box is None:
            trail.pop()
            if trail:
                yield f"{indent[2:]}}}\n"
            continue
        if box.members:
            style = '"rounded,bold"' if box.kind is Kind.CONTROL else "rounded"
            yield f"{indent}subgraph cluster{next(numbers)} {{\n"
            indent += "  "
            yield f"{indent}graph [label={_text(box.label)} labeljust=l style={style}];\n"
            trail.append(iter(box.members))
        if box.step is not None:
            looks = _looks(explanation.steps[box.step], box.step in path)
            yield f"{indent}n{box.step} [{looks}];\n"


def _looks(step: Step, is_critical: bool) -> str:
    level = heat(step.share)
    notes = [step.op, *(shown_shape(value.shape) for value in step.outputs[:1])]
    if level:
        notes.append(percent(step.share))
    attributes = f"label={_text(step.name, ' '.join(notes))}"
    if level:
        attributes += f' fillcolor="{HEAT_COLOURS[level]}"'
    if step.is_source:
        attributes += " color=gray70 fontcolor=gray40 fontsize=10"
    return f"{attributes} {_CRITICAL}" if is_critical else attributes


def _text(*lines: str) -> str:
    """Quote a label. Graphviz reads escapes such as `\\N` in it, and entities such as `&lt;`."""
    shown = (clipped(line, LONGEST_NAME) for line in lines)
    spelled = (_BEYOND_ENTITIES.sub(lambda found: ascii(found[0])[1:-1], line) for line in shown)
    text = "\\n".join(line.translate(_ESCAPES) for line in spelled)
    return f'"{text.encode("ascii", "xmlcharrefreplace").decode()}"'
