"""The data that the page's script draws from: each box, laid out with its members folded."""

import json
from collections.abc import Iterator
from operator import itemgetter

from tensortune.core.durations import short_time
from tensortune.core.quantities import percent, scaled
from tensortune.core.results.graph import Explanation, Step
from tensortune.report.graph.box_style import Face, clipped, face, heat, shown_value
from tensortune.report.graph.box_tree import choose_open_boxes, fold
from tensortune.report.graph.boxes import Box
from tensortune.report.graph.layout import lay_out
from tensortune.report.html.markup import Markup

FIRST_BOXES = 24
LONGEST_NAME = 400
MAX_OUTPUTS = 8


def scene(explanation: Explanation) -> Markup:
    """Give JSON that is safe within a `script` element. graph-model.js names its columns."""
    model = fold(explanation)
    boxes = {box: index for index, box in enumerate(model.root.walk())}
    faces = {box: face(box, explanation) for box in boxes}
    data = {
        "boxes": [_box(box, boxes, faces) for box in boxes],
        "steps": [
            _step(step, boxes[step_box])
            for step, step_box in zip(explanation.steps, model.step_boxes, strict=True)
        ],
        "open": sorted(boxes[box] for box in choose_open_boxes(model.root, FIRST_BOXES)),
        "findings": [finding.nodes for finding in explanation.findings],
        "critical": explanation.schedule.critical_path if explanation.schedule else [],
    }
    return Markup(json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"))


def full_name(name: str) -> str:
    return clipped(name, LONGEST_NAME)


def _box(box: Box, boxes: dict[Box, int], faces: dict[Box, Face]) -> list[object]:
    shown = faces[box]
    row: list[object] = [box.kind, shown.label, shown.note, *shown.size, heat(box.share)]
    row += [int(box.is_critical), box.step]
    row.append([full_name(box.label), *(box.endpoint.nodes if box.endpoint else ())])
    if box.members:
        layout = lay_out(box, [faces[member].size for member in box.members])
        wires = [
            [*wire, flow, layout.routes.get(wire)]
            for wire, flow in sorted(box.wires.items(), key=itemgetter(1))  # Critical ones on top.
            if not box.is_grid
        ]
        row.append([boxes[member] for member in box.members])
        row.append({"size": layout.size, "centres": layout.centres, "wires": wires})
    return row


def _step(step: Step, step_box: int) -> list[object]:
    names = map(full_name, [step.name, step.op, "/".join(step.block)])
    return [*names, step_box, step.parent, step.needs, step.after, step.carried, *_facts(step)]


def _facts(step: Step) -> Iterator[object]:
    values = [full_name(shown_value(value)) for value in step.outputs[:MAX_OUTPUTS]]
    more = len(step.outputs) - MAX_OUTPUTS
    yield [*values, f"and {more:,} more"] if more > 0 else values
    yield percent(step.share)
    yield "" if step.seconds is None else short_time(step.seconds)
    no_arithmetic = "unknown" if step.arithmetic is None else ""
    yield scaled(step.arithmetic) if step.arithmetic else no_arithmetic
    yield f"{step.parameters:,}" if step.parameters else ""
