"""The tree of boxes that a picture shows: a few members in each, with the wires between them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from tensortune.core.results.graph import Explanation, Step
from tensortune.report.graph.boxes import (
    ENTRY,
    EXIT,
    Box,
    Flow,
    Kind,
    edges_into,
    is_given_by_node,
    nest,
)
from tensortune.report.graph.groups import regroup

Link = tuple[Box, Box, int]
READS = {"Identity", "ReadVariableOp"}
"""Exporters put one of these between most weights and their readers."""


@dataclass(frozen=True, slots=True)
class BoxTree:
    """A model as a tree of boxes."""

    root: Box
    step_boxes: list[Box]
    """For each step its box; for a constant that has none, that of a node which reads it."""


def fold(explanation: Explanation) -> BoxTree:
    """Build the tree of boxes, with their wires, node counts and shares of the time."""
    steps, schedule = explanation.steps, explanation.schedule
    hosts = _hosts(explanation)
    root, boxes = nest(explanation, [i for i, host in enumerate(hosts) if i == host])
    step_boxes = [boxes[host] for host in hosts]
    path = schedule.critical_path if schedule else ()
    critical = set(pairwise(path))
    links: list[Link] = [
        (
            boxes[other],
            step_boxes[index],
            flow | Flow.CRITICAL if (other, index) in critical else flow,
        )
        for index, step in enumerate(steps)
        for other, flow in edges_into(step)
        if other in boxes
    ]
    on_path = set(path)
    for index, box in boxes.items():
        box.share, box.is_critical = steps[index].share, index in on_path
    for step_box in step_boxes:
        step_box.nodes += 1
    links += _add_endpoints(explanation, root, boxes)
    _dissolve_lone_blocks(root)
    _sort(root, _reading_order(steps))
    _wire(root, links)
    for box in list(root.walk()):
        regroup(box)
    _wire(root, links)
    for box in reversed(list(root.walk())):
        box.nodes += sum(member.nodes for member in box.members)
        box.share += sum(member.share for member in box.members)
        box.is_critical |= any(member.is_critical for member in box.members)
    return BoxTree(root, step_boxes)


def choose_open_boxes(root: Box, most: int) -> set[Box]:
    """Choose what to open at first: whole levels while they fit, and what is most of the model."""
    chosen: set[Box] = set()
    level, count = [root], 0
    while level:
        chosen.update(level)
        count += sum(len(box.members) for box in level)
        level = [member for box in level for member in box.members if member.members]
        if count + sum(len(box.members) for box in level) > most:
            level = [box for box in level if box.share > 0.5 and count < most]
    return chosen


def _hosts(explanation: Explanation) -> list[int]:
    """Give for each step the one that stands for it. A constant that nothing reads is drawn."""
    steps = explanation.steps
    fixed = {index for index, step in enumerate(steps) if step.is_source}
    for index, step in enumerate(steps):
        # One that needs no node reads an initialiser or, within a subgraph, perhaps an argument.
        reads_constant = fixed.issuperset(step.needs) and (step.needs or step.parent is None)
        if step.op in READS and reads_constant:
            fixed.add(index)
    fixed &= {other for step in steps for other in step.needs}
    fixed -= {i for end in (*explanation.inputs, *explanation.outputs) for i in end.nodes}
    drawn = [index for index in range(len(steps)) if index not in fixed]
    hosts = {index: index for index in drawn}
    for index in drawn:  # It grows, as a variable may be read through another source.
        for other in steps[index].needs:
            if other not in hosts:
                hosts[other] = hosts[index]
                drawn.append(other)
    return [hosts.get(index, index) for index in range(len(steps))]


def _add_endpoints(explanation: Explanation, root: Box, boxes: dict[int, Box]) -> list[Link]:
    links: list[Link] = []
    for end in explanation.inputs:
        if is_given_by_node(end, explanation.steps):
            box = boxes[end.nodes[0]]
            box.kind, box.label, box.endpoint = Kind.INPUT, end.value.name, end
        else:
            root.members.append(box := Box(Kind.INPUT, end.value.name, endpoint=end))
            links += [(box, boxes[index], Flow.DATA) for index in end.nodes]
    for end in explanation.outputs:
        root.members.append(box := Box(Kind.OUTPUT, end.value.name, endpoint=end))
        links += [(boxes[index], box, Flow.DATA) for index in end.nodes]
    return links


def _dissolve_lone_blocks(root: Box) -> None:
    for box in reversed(list(root.walk())):
        for position, member in enumerate(box.members):
            if member.kind is Kind.BLOCK and len(member.members) == 1:
                only = box.members[position] = member.members[0]
                if only.kind is Kind.BLOCK:
                    only.label = f"{member.label}/{only.label}"
                else:
                    only.layer = "/".join(filter(None, [member.label, only.layer]))


def _reading_order(steps: Sequence[Step]) -> dict[int, int]:
    """Number the steps depth first from the last ones, so that each strand stays together."""

    def earlier(index: int) -> Iterator[int]:
        return iter((*steps[index].needs, *steps[index].after))

    needed = {other for index in range(len(steps)) for other in earlier(index)}
    starts = sorted(range(len(steps)), key=needed.__contains__)
    order: dict[int, int] = {}
    seen: set[int] = set()
    trail = [(-1, iter(starts))]
    while trail:
        index = next((other for other in trail[-1][1] if other not in seen), None)
        if index is None:
            order[trail.pop()[0]] = len(order)
        else:
            seen.add(index)
            trail.append((index, earlier(index)))
    return order


def _sort(root: Box, order: dict[int, int]) -> None:
    last: dict[Box, int] = {}
    for box in reversed(list(root.walk())):
        box.members.sort(key=last.__getitem__)
        own = len(order) if box.kind is Kind.OUTPUT else -1 if box.step is None else order[box.step]
        last[box] = max([own, *(last[member] for member in box.members[-1:])])


def _wire(root: Box, links: Sequence[Link]) -> None:
    """Lead each edge out of the boxes round its tail, and into those round its head."""
    places = {root: (root, 0, 0)}
    for box in root.walk():
        box.wires = {}
        depth = places[box][2] + 1
        places |= {member: (box, position, depth) for position, member in enumerate(box.members)}
    for tail, head, flags in links:
        flow = int(flags)  # A flag's own `|` is many times slower.
        while True:
            (source, start, tail_depth), (target, end, head_depth) = places[tail], places[head]
            if source is target:
                source.wires[start, end] = source.wires.get((start, end), 0) | flow
                break
            if tail_depth >= head_depth:
                tail, wire = source, (start, EXIT)
                source.wires[wire] = source.wires.get(wire, 0) | flow
            else:
                head, wire = target, (ENTRY, end)
                target.wires[wire] = target.wires.get(wire, 0) | flow
            if tail is head:  # One end is the branch or the loop that holds the other.
                break
