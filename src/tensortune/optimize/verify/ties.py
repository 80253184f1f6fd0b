"""Find the places in a ranking that equal scores leave open.

PyTorch's `topk` and `sort` promise no order among equal values. Made-up inputs cause many: a blank
picture gives each cell one score, and a glaring one drives several sigmoids to 1.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from tensortune.graph.inputs import Array
from tensortune.optimize.types import Arrays
from tensortune.optimize.verify.tolerance import ROUNDING

MAX_COLUMNS = 8
"""In an output that packs a score with a box and a label."""


class Scores(NamedTuple):
    """An output, or one column of it, that is sorted along its last axis."""

    output: str
    column: int | None

    def among(self, outputs: Arrays) -> Array:
        array = outputs[self.output]
        return array if self.column is None else array[..., self.column]


def sorted_scores(answers: Sequence[Arrays], ranked: Collection[str]) -> Scores | None:
    """Find scores that are in order in every answer, and of which most do not tie."""
    for name in ranked:
        arrays = [each[name] for each in answers]
        if any(each.dtype.kind != "f" or not each.ndim for each in arrays):
            continue
        width = min(each.shape[-1] if each.ndim > 1 else 0 for each in arrays)
        for column in [None, *range(width if width <= MAX_COLUMNS else 0)]:
            if _are_ranked([Scores(name, column).among(each) for each in answers]):
                return Scores(name, column)
    return None


def _are_ranked(arrays: Sequence[Array]) -> bool:
    with np.errstate(invalid="ignore"):
        steps = np.concatenate([np.diff(each).ravel() for each in arrays])
    falls, rises = np.count_nonzero(steps < 0), np.count_nonzero(steps > 0)
    return bool(not min(falls, rises) and max(falls, rises) > steps.size / 2)


def without_ties(
    name: str, expected: Arrays, found: Arrays, scores: Scores, may_tie_at_cut: bool
) -> Array:
    """Return an output, with the original's entries where both models have equal scores that tie.

    With `may_tie_at_cut`, the last score may tie with one that the ranking has left out.
    """
    ours, theirs, ranking = expected[name], found[name], scores.among(expected)
    has_other_shapes = any(expected[n].shape != found[n].shape for n in (name, scores.output))
    if has_other_shapes or ours.shape[: ranking.ndim] != ranking.shape:
        return theirs
    is_open = np.zeros(ranking.shape, bool)
    is_tie = _are_equal(ranking[..., 1:], ranking[..., :-1])
    is_open[..., 1:] |= is_tie
    is_open[..., :-1] |= is_tie
    is_open[..., -1:] |= may_tie_at_cut
    is_open &= _are_equal(ranking, scores.among(found))
    is_open = is_open.reshape(*ranking.shape, *[1] * (ours.ndim - ranking.ndim))
    return np.where(is_open, ours, theirs).astype(theirs.dtype, copy=False)


def _are_equal(one: Array, other: Array) -> Array:
    return np.asarray(np.isclose(one, other, rtol=10 * ROUNDING, atol=0))
