"""A model as boxes within boxes, which is what the pictures show."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntFlag, StrEnum, auto

from tensortune.core.results.graph import Endpoint, Explanation, Step

DEEPEST_BLOCK = 16
"""Within one graph. Deeper blocks are left out, which bounds every walk up and down the boxes."""
ENTRY, EXIT = -1, -2
"""The ends of a wire that comes into a box, or leaves it."""


class Kind(StrEnum):
    """What a box stands for."""

    NODE = auto()
    INPUT = auto()
    OUTPUT = auto()
    BLOCK = auto()
    CONTROL = auto()
    """A branch or a loop."""
    PART = auto()
    """One of its subgraphs."""
    GROUP = auto()
    """Made up, to keep a picture small."""


class Flow(IntFlag):
    """What the edges along one wire are. The page's script has the same numbers."""

    DATA = 1
    CONTROL = 2
    BACK = 4
    CRITICAL = 8


@dataclass(eq=False, slots=True, repr=False)
class Box:
    """A node, an input or an output, or a set of boxes that can be folded into one."""

    kind: Kind
    label: str
    step: int | None = None
    endpoint: Endpoint | None = None
    layer: str = ""
    """The blocks that held nothing else, and so have no box."""
    members: list["Box"] = field(default_factory=list)
    wires: dict[tuple[int, int], int] = field(default_factory=dict)
    """The `Flow` between members, by their positions."""
    is_grid: bool = False
    """Its members all stand side by side."""
    nodes: int = 0
    share: float = 0
    is_critical: bool = False

    def walk(self) -> Iterator["Box"]:
        """Yield this box and all within it, each before its members."""
        pending = [self]
        while pending:
            yield (box := pending.pop())
            pending += reversed(box.members)


def edges_into(step: Step) -> Iterator[tuple[int, Flow]]:
    """Yield each predecessor of a node, with the kind of its edge."""
    yield from ((other, Flow.DATA) for other in step.needs)
    yield from ((other, Flow.CONTROL) for other in step.after)
    yield from ((other, Flow.BACK) for other in step.carried)


def is_given_by_node(endpoint: Endpoint, steps: Sequence[Step]) -> bool:
    """Whether an input has a node of its own, as a TensorFlow placeholder is."""
    if len(endpoint.nodes) != 1:
        return False
    step, value = steps[endpoint.nodes[0]], endpoint.value
    gives = [(each.dtype, each.shape) for each in step.outputs] == [(value.dtype, value.shape)]
    return gives and not (step.needs or step.share or step.arithmetic)


def nest(explanation: Explanation, drawn: Sequence[int]) -> tuple[Box, dict[int, Box]]:
    """Put these steps, in rising order, into their blocks. Give the root, and each one's box."""
    steps = explanation.steps
    holders = {step.parent for step in steps}
    root = Box(Kind.BLOCK, "")
    boxes: dict[int, Box] = {}
    named: dict[tuple[Box, str], Box] = {}

    def within(box: Box, kind: Kind, name: str) -> Box:
        if (box, name) not in named:
            box.members.append(named.setdefault((box, name), Box(kind, name)))
        return named[box, name]

    for index in drawn:
        step, box = steps[index], root
        names = step.block
        if step.parent is not None:
            box = within(boxes[step.parent], Kind.PART, step.part or "")
            outer = steps[step.parent].block
            names = names[len(outer) :] if names[: len(outer)] == outer else names
        for name in names[:DEEPEST_BLOCK]:
            box = within(box, Kind.BLOCK, name)
        boxes[index] = Box(Kind.CONTROL if index in holders else Kind.NODE, step.op, index)
        box.members.append(boxes[index])
    return root, boxes
