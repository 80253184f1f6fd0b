"""Find out whether a server may merge requests: no row's result may depend on another row."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import cycle, islice

import numpy as np

from tensortune.core.process.worker import ChildError
from tensortune.graph.inputs import Array
from tensortune.optimize.runtimes.client import Runner
from tensortune.optimize.types import Arrays, TensorSpec
from tensortune.optimize.verify.output_diff import difference
from tensortune.optimize.verify.tolerance import RELATIVE_TOLERANCE, ROUNDINGS

MAX_MERGED, MAX_SHAPES = 12, 3
OUTLYING = 10_000


def obstacle(
    runner: Runner, ports: Mapping[str, TensorSpec], examples: Sequence[Arrays], limit: int
) -> str | None:
    """Return why requests may not be merged, up to `limit` rows, or None if they may."""
    for name, spec in ports.items():
        if not spec.shape or isinstance(spec.shape[0], int):
            return f"the first axis of {name} is not a free batch"
    groups = list(_mergeable_rows(examples))[:MAX_SHAPES]
    if not groups:
        return "its inputs do not all have a row for each item"
    smallest = min(groups, key=lambda rows: sum(array.size for array in rows[0].values()))
    try:
        for rows, count in (*((rows, len(rows)) for rows in groups), (smallest, limit)):
            if reason := _dependence(runner, rows, count):
                return reason
    except ChildError:
        return f"it fails on a single row, or on up to {limit:,} merged ones"
    for outlier in _outliers(smallest[0]):
        with suppress(ChildError):  # It is free to reject one.
            if reason := _dependence(runner, smallest, len(smallest), [outlier]):
                return reason
    return None


def _outliers(row: Arrays) -> Iterator[Arrays]:
    """Yield a row with extreme floats.

    One client's extreme values would tip a branch on the batch's sum or its largest value.
    """
    floats = [name for name, array in row.items() if array.dtype.kind == "f"]
    for value in (OUTLYING, -OUTLYING) if floats else ():
        yield {**row, **{name: np.full_like(row[name], value) for name in floats}}


def _mergeable_rows(examples: Sequence[Arrays]) -> Iterator[list[Arrays]]:
    """Yield groups of single rows that have equal shapes.

    Rows of different samples differ most, in scale and in the branches that they take.
    """
    groups: dict[object, list[Arrays]] = defaultdict(list)
    for row in (0, 1):
        for arrays in examples:
            lengths = {len(array) if array.ndim else 0 for array in arrays.values()}
            if len(lengths) == 1 and row < min(lengths):
                shapes = tuple(array.shape[1:] for array in arrays.values())
                groups[shapes].append({name: a[row : row + 1] for name, a in arrays.items()})
    return (rows[:MAX_MERGED] for rows in groups.values() if len(rows) > 1)


def _dependence(
    runner: Runner, rows: Sequence[Arrays], count: int, others: Sequence[Arrays] = ()
) -> str | None:
    """Return how a merged batch differs from its rows alone, if it does.

    `rows` are repeated up to `count`. The results of `others` are not compared.
    """
    batch = [*islice(cycle(rows), count), *others]
    merged = runner.run({name: _joined([row[name] for row in batch]) for name in rows[0]})
    singles = list(map(runner.run, rows))
    for name, together in merged.items():
        if together.shape[:1] != (len(batch),) or any(s[name].shape[:1] != (1,) for s in singles):
            return f"output {name} does not have a row for each item"
        for at, (alone, allowed) in enumerate(zip(cycle(singles), _allowed(together[:count]))):
            if difference(alone[name], together[at : at + 1]) > allowed:
                return f"a row of output {name} depends on the other rows of its batch"
    return None


def _joined(parts: Sequence[Array]) -> Array:
    joined: Array = (np.ma if np.ma.isMaskedArray(parts[0]) else np).concatenate(parts)
    return joined


def _allowed(output: Array) -> list[float]:
    """Return each row's tolerance.

    A row of large values must not widen the tolerance of the others.
    """
    if output.dtype.kind != "f":
        return [0.0] * len(output)
    sizes = np.abs(np.nan_to_num(output, posinf=0, neginf=0)).reshape(len(output), -1)
    scales = sizes.max(axis=1, initial=0)
    relative = max(RELATIVE_TOLERANCE, ROUNDINGS * float(np.finfo(output.dtype).eps))
    usual = float(np.median(scales))
    return [relative * max(float(scale), usual) for scale in scales]
