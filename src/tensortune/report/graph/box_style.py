"""What a box says, how large it is, and its colour: the same in every picture."""

from bisect import bisect
from dataclasses import dataclass

from tensortune.core.quantities import counted, percent, shown_shape
from tensortune.core.results.graph import Explanation, Value
from tensortune.report.graph.boxes import Box, Kind
from tensortune.report.graph.messages import basis
from tensortune.report.printable import printable, width

HEAT_LIMITS = (0.001, 0.01, 0.03, 0.1, 0.3)
HEAT_NAMES = ("<0.1%", "<1%", "<3%", "<10%", "<30%", "more")
HEAT_COLOURS = ("#ffffff", "#fff6d6", "#ffe59e", "#ffc670", "#fb9d59", "#f0705a")
"""As in graph.css, which has dark ones too."""
CRITICAL_COLOUR = "#1558c0"
LONGEST_LABEL = 48
_DOT = " \N{MIDDLE DOT} "


@dataclass(frozen=True, slots=True)
class Face:
    """The text and the size of a box that is folded, or has no members."""

    label: str
    note: str
    size: tuple[int, int]


def heat(share: float) -> int:
    """Return the index of the colour for a share of the time."""
    return bisect(HEAT_LIMITS, share)


def share_name(explanation: Explanation) -> str:
    return f"Share of the {basis(explanation)} time"


def clipped(text: str, longest: int = LONGEST_LABEL) -> str:
    """Shorten a name in its middle, as its neighbours' may differ at either end."""
    text = printable(text)
    half = (longest - 1) // 2
    return text if len(text) <= longest else f"{text[:half]}\N{HORIZONTAL ELLIPSIS}{text[-half:]}"


def shown_value(value: Value) -> str:
    return " ".join(filter(None, [value.dtype, shown_shape(value.shape)]))


def face(box: Box, explanation: Explanation) -> Face:
    if box.endpoint:
        notes = [shown_value(box.endpoint.value)]
    elif box.members or box.step is None:
        notes = [counted(box.nodes, "node") if box.nodes else ""]
    else:
        notes = [shown_shape(value.shape) for value in explanation.steps[box.step].outputs[:1]]
    notes.append(percent(box.share) if heat(box.share) else "")
    label = clipped(box.label)
    if box.kind is not Kind.INPUT and not box.label.startswith(box.layer):
        label = f"{clipped(box.layer, 22)}: {label}"
    note = clipped(_DOT.join(filter(None, notes)))
    # The type is monospaced, at 12 and 10.5 pixels. A box with members has a sign on its left.
    widest = max(width(label) * 7.3, width(note) * 6.4) + (34 if box.members else 20)
    return Face(label, note, (max(8, round(widest / 8)) * 8, 40))
