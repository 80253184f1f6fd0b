"""Find out whether a server may merge requests: no row's result may depend on another row."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from tensortune.core.children import ChildError
from tensortune.graph.inputs import Array
from tensortune.optimize.models import Arrays, Slot
from tensortune.optimize.running import Runner
from tensortune.optimize.verifying import RELATIVE_TOLERANCE, difference

MOST_MERGED, MOST_SHAPES = 12, 3


def obstacle(runner: Runner, ports: Mapping[str, Slot], examples: Sequence[Arrays]) -> str | None:
    """Return why it may not. `ports` are its inputs and outputs."""
    for name, slot in ports.items():
        if not slot.shape or isinstance(slot.shape[0], int):
            return f"the first axis of {name} is not a free batch"
    groups = list(_mergeable_rows(examples))[:MOST_SHAPES]
    if not groups:
        return "its inputs do not all have a row for each item"
    try:
        return next(filter(None, (_dependence(runner, rows) for rows in groups)), None)
    except ChildError:
        return "it fails on rows that are merged or taken apart"


def _mergeable_rows(examples: Sequence[Arrays]) -> Iterator[list[Arrays]]:
    """Rows of different samples differ most, in scale and in the branches that they take."""
    groups: dict[object, list[Arrays]] = defaultdict(list)
    for row in (0, 1):
        for arrays in examples:
            lengths = {len(array) if array.ndim else 0 for array in arrays.values()}
            if len(lengths) == 1 and row < min(lengths):
                shapes = tuple(array.shape[1:] for array in arrays.values())
                groups[shapes].append({name: a[row : row + 1] for name, a in arrays.items()})
    return (rows[:MOST_MERGED] for rows in groups.values() if len(rows) > 1)


def _dependence(runner: Runner, rows: Sequence[Arrays]) -> str | None:
    merged = runner.run({name: _joined([row[name] for row in rows]) for name in rows[0]})
    for at, row in enumerate(rows):
        for name, alone in runner.run(row).items():
            if alone.shape[:1] != (1,) or merged[name].shape[:1] != (len(rows),):
                return f"output {name} does not have a row for each item"
            if difference(alone, merged[name][at : at + 1]) > _allowed(merged[name], at):
                return f"a row of output {name} depends on the other rows of its batch"
    return None


def _joined(parts: Sequence[Array]) -> Array:
    joined: Array = (np.ma if np.ma.isMaskedArray(parts[0]) else np).concatenate(parts)
    return joined


def _allowed(output: Array, row: int) -> float:
    """A row of large values must not widen the tolerance of the others."""
    if output.dtype.kind != "f":
        return 0.0
    sizes = np.abs(np.nan_to_num(output, posinf=0, neginf=0)).reshape(len(output), -1)
    scales = sizes.max(axis=1, initial=0)
    relative = max(RELATIVE_TOLERANCE, 8 * float(np.finfo(output.dtype).eps))
    return relative * float(max(scales[row], np.median(scales)))
