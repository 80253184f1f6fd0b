"""Group the members of a crowded box, since a layout's time grows far faster than its size."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, pairwise

from tensortune.core.quantities import counted, elided
from tensortune.report.graph.box_style import clipped
from tensortune.report.graph.boxes import ENTRY, EXIT, Box, Kind

MAX_MEMBERS = 48
LONGEST_ROW = 6
"""More members than this that stand side by side are set as a grid."""
RUN = 24
"""The fewest members that a run of them aims at."""

Wires = Iterable[tuple[int, int]]


def regroup(box: Box) -> None:
    """Group members until the box and each new group have at most `MAX_MEMBERS`.

    The box's wires go stale.
    """
    members, wires = box.members, list(box.wires)
    if len(members) <= LONGEST_ROW:
        return
    rows = _rows(members, wires)
    if len(rows) == 1:
        box.members, box.is_grid = _grid(members).members, True
        return
    members, wires = _merge(members, wires, rows, _grid)
    while len(members) > MAX_MEMBERS:
        members, wires = _merge(members, wires, list(_runs(members, wires)), _group)
    box.members = members


def _rows(members: list[Box], wires: Wires) -> list[list[int]]:
    """Join the members that are inputs, or outputs, or that feed the same members."""
    heads: list[set[int]] = [set() for _ in members]
    tails: list[set[int]] = [set() for _ in members]
    for tail, head in wires:
        if tail != ENTRY and head != EXIT:
            heads[tail].add(head)
            tails[head].add(tail)
    rows: defaultdict[object, list[int]] = defaultdict(list)
    for position, member in enumerate(members):
        feeders = frozenset(t for t in tails[position] if not members[t].endpoint)
        # Members with the same heads have no path between them, unless it is a cycle.
        alike = position if position in heads[position] else (frozenset(heads[position]), feeders)
        rows[member.kind if member.endpoint else alike].append(position)
    kept = (
        [row] if len(row) > LONGEST_ROW else [[position] for position in row]
        for row in rows.values()
    )
    return sorted((row for each in kept for row in each), key=lambda row: row[-1])


def _runs(members: list[Box], wires: Wires) -> Iterator[list[int]]:
    """Cut the members, in their order, where the fewest short wires cross.

    If blocks and the like are few among the nodes, they stay in sight.
    """
    count = len(members)
    changes = [0.0] * (count + 1)
    for first, last in map(sorted, wires):
        if first >= 0 and first != last:
            changes[first + 1] += 1 / (last - first)
            changes[last + 1] -= 1 / (last - first)
    crossing = [round(each, 6) for each in accumulate(changes)]
    longest = min(MAX_MEMBERS, max(RUN, math.isqrt(count) * 2))
    kept = [
        position
        for position, member in enumerate(members)
        if member.is_grid or member.kind not in (Kind.NODE, Kind.GROUP)
    ]
    if len(kept) > MAX_MEMBERS // 3:
        kept = []
    cuts = [0]
    for stop in sorted({count, *kept, *(position + 1 for position in kept)} - {0}):
        while stop - cuts[-1] > longest:
            choices = range(cuts[-1] + longest, cuts[-1] + longest // 3, -1)
            cuts.append(min(choices, key=crossing.__getitem__))
        cuts.append(stop)
    return (list(range(*run)) for run in pairwise(cuts))


def _merge(
    members: list[Box], wires: Wires, parts: list[list[int]], group: Callable[[list[Box]], Box]
) -> tuple[list[Box], list[tuple[int, int]]]:
    """Replace each set of several members by one group. Return the new members and wires."""
    moved = {old: new for new, part in enumerate(parts) for old in part}
    groups = [[members[position] for position in part] for part in parts]

    return (
        [group(each) if len(each) > 1 else each[0] for each in groups],
        list(dict.fromkeys((moved[a], moved[b]) for a, b in wires if a >= 0 and b >= 0)),
    )


def _grid(members: list[Box]) -> Box:
    kinds = {member.kind for member in members}
    kind = kinds.pop() if len(kinds) == 1 else Kind.GROUP
    if kind in (Kind.INPUT, Kind.OUTPUT, Kind.BLOCK):
        label = counted(len(members), kind)
    else:
        label = _operators(members)
    if len(members) > MAX_MEMBERS:
        size = max(RUN, math.ceil(len(members) / MAX_MEMBERS))
        members = [_grid(members[start : start + size]) for start in range(0, len(members), size)]
    return Box(Kind.GROUP, label, members=members, is_grid=True)


def _group(members: list[Box]) -> Box:
    layers = (member.label if member.kind is Kind.BLOCK else member.layer for member in members)
    names = [clipped(name, 22) for name in layers if name]
    is_named = len(names) > max(1, len(members) // 2)
    label = f"{names[0]} to {names[-1]}" if is_named else _operators(members)
    return Box(Kind.GROUP, label, members=members)


def _operators(members: list[Box]) -> str:
    """Name a group after what it mostly costs."""
    shares: defaultdict[str, float] = defaultdict(float)
    for box in (inner for member in members for inner in member.walk()):
        if not box.members:
            shares[box.label] += box.share
    names = sorted(shares, key=shares.__getitem__, reverse=True)
    return elided(names, 2, "\N{HORIZONTAL ELLIPSIS}")
