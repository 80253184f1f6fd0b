"""Find the outputs that the samples have not made vary, and so cannot verify."""

from collections.abc import Sequence

import numpy as np

from tensortune.graph.inputs import Array
from tensortune.optimize.verify.tolerance import RELATIVE_TOLERANCE, ROUNDING

ASK_FOR_VARYING = "Give real samples on which it varies, with --inputs."


def idleness(outputs: Sequence[Array]) -> str | None:
    """Say what an output is on every sample, or return None if it varies."""
    filled = [np.atleast_1d(each) for each in outputs if each.size]
    if not filled:
        return "empty"
    reference = next((each for each in filled if _is_known(each).all()), None)
    if reference is None:
        reference = max(filled, key=lambda each: np.count_nonzero(_is_known(each)))
    if not _is_known(reference).any():
        return "NaN or infinite"
    if any(_differs(reference, each) for each in filled):
        return None
    return "the same"


def _is_known(array: Array) -> Array:
    return np.isfinite(array) if array.dtype.kind in "fc" else np.ones(array.shape, bool)


def _differs(reference: Array, output: Array) -> bool:
    """Whether an output differs from a reference by more than rounding.

    The reference is repeated or cut to the output's shape. Rounding is no difference.
    """
    if reference.ndim != output.ndim:
        return True
    repeated = reference[np.ix_(*map(np.mod, map(np.arange, output.shape), reference.shape))]
    is_known = _is_known(repeated) & _is_known(output)
    ours, theirs = repeated[is_known], output[is_known]
    if ours.dtype.kind not in "fc":
        return bool((ours != theirs).any())
    sizes = np.abs(ours)
    allowed = RELATIVE_TOLERANCE * sizes + ROUNDING * sizes.max(initial=0)
    return bool((np.abs(ours - theirs) > allowed).any())
