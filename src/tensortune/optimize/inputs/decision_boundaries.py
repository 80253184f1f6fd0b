"""Find inputs just beside the original's decision boundaries, where a small damage shows."""

from collections.abc import Collection, Mapping

import numpy as np

from tensortune.graph.inputs import Array
from tensortune.optimize.runtimes.client import Runner
from tensortune.optimize.types import Arrays

HALVINGS = 10


def beside_boundaries(
    model: Runner, start: Arrays, end: Arrays, floats: Collection[str]
) -> tuple[Arrays, ...]:
    """Bisect each row's way from one sample to the other, towards the outputs' largest jump.

    Only these float inputs move, whose first axis must be the batch. The two results lie about a
    thousandth of the way to either side of the jump, which is far more than rounding.
    """

    def at(shares: Array) -> Arrays:
        moved = dict(start)
        for name in floats:
            along = shares.reshape(-1, *[1] * (start[name].ndim - 1))
            moved[name] = (start[name] + along * (end[name] - start[name])).astype(end[name].dtype)
        return moved

    def outputs_at(shares: Array) -> dict[str, Array]:
        found = model.run(at(shares))
        return {
            name: np.nan_to_num(each.reshape(rows, -1).astype(float), posinf=0, neginf=0)
            for name, each in found.items()
            if each.shape[:1] == (rows,) and each.size and each.dtype.kind in "biuf"
        }

    rows = len(start[next(iter(floats))])
    low, width = np.zeros(rows), 1.0
    before, after = outputs_at(low), outputs_at(low + width)
    scales = {
        name: np.abs(each - after[name]).max(0) + np.finfo(float).tiny
        for name, each in before.items()
        if name in after and each.shape == after[name].shape
    }
    for _ in range(HALVINGS):
        width /= 2
        middle = outputs_at(low + width)
        if not scales or any(n not in middle or middle[n].shape != before[n].shape for n in scales):
            return ()
        is_later = _jumps(middle, after, scales) > _jumps(before, middle, scales)
        low = low + width * is_later
        before = {n: np.where(is_later[:, None], middle[n], before[n]) for n in scales}
        after = {n: np.where(is_later[:, None], after[n], middle[n]) for n in scales}
    return at(low - width), at(low + 2 * width)


def _jumps(one: Arrays, other: Arrays, scales: Mapping[str, Array]) -> Array:
    jumps = [np.minimum(np.abs(one[n] - other[n]), scales[n]) / scales[n] for n in scales]
    return np.asarray(np.concatenate(jumps, axis=1).max(1))
