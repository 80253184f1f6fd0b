"""The page's chart of the memory that is alive along the schedule."""

import math
from collections.abc import Sequence

from tensortune.core.quantities import scaled
from tensortune.core.results.graph import Memory, Step
from tensortune.report.html.chart import Scale
from tensortune.report.html.markup import Markup, tag

MAX_BARS = 400
HEIGHT = 100


def curve(memory: Memory, order: Sequence[int], steps: Sequence[Step]) -> Markup:
    """Draw the live memory.

    A bar stands for the highest of its positions, so that no peak is lost.
    """
    sizes = memory.curve
    highest = max(sizes)
    # Constants take no part, and would make half of the chart a flat line.
    shown = [at for at, index in enumerate(order) if not steps[index].is_source]
    if all(sizes[at] < highest for at in shown):
        shown = list(range(len(sizes)))
    stride = math.ceil(len(shown) / MAX_BARS)
    bars = [
        max(shown[start : start + stride], key=sizes.__getitem__)
        for start in range(0, len(shown), stride)
    ]
    peak = max(bars, key=sizes.__getitem__)
    scale = Scale(0, max(highest, 1), HEIGHT, 4 - HEIGHT)
    tops = (scale.origin + scale.offset(sizes[position]) for position in bars)
    outline = "".join(f"V{top:.1f}h1" for top in tops)
    drawing = tag(
        "svg",
        tag("path.area", d=f"M0 {HEIGHT}{outline}V{HEIGHT}"),
        tag("path.cursor", d=f"M.5 0V{HEIGHT}"),
        viewBox=f"0 0 {len(bars)} {HEIGHT}",
        preserveAspectRatio="none",
        id="curve",
        tabindex=0,
        role="slider",
        aria_label="Position in the schedule",
        aria_valuemin=0,
        aria_valuemax=len(bars) - 1,
        aria_valuenow=bars.index(peak),
        data_steps=",".join(str(order[position]) for position in bars),
        data_sizes=",".join(scaled(sizes[position], "B") for position in bars),
    )
    bound = "at least " if memory.unknown_tensors else ""
    caption = tag(
        "figcaption",
        "Estimated memory along the schedule: ",
        tag("button", f"peak {bound}{scaled(highest, 'B')}", data_step=order[peak]),
        tag("span", id="reading"),
    )
    return tag("figure.memory", caption, drawing)
