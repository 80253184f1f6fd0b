"""Recognise causal attention, by running the original: no token may affect those before it."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from tensortune.core.process.worker import ChildError, ChildLostError
from tensortune.graph.inputs import Array
from tensortune.optimize.inputs.clues.types import Clues
from tensortune.optimize.inputs.masks import Mask
from tensortune.optimize.runtimes.client import Runner
from tensortune.optimize.types import Arrays, ValueDomain
from tensortune.optimize.verify.tolerance import ROUNDING

TokenAxes = Mapping[tuple[str, str], int]
"""By an output and a mask, the output's axis along which attention under that mask is causal."""
SHORTEST = 3
CACHE = re.compile(r"past|cache", re.IGNORECASE)
SPARE_LOGITS = 256
"""A vocabulary is often padded to a round size."""


def causal_axes(
    model: Runner, arrays: Arrays, masks: Mapping[str, Mask], clues: Clues
) -> TokenAxes:
    """Find the outputs in which attention under a mask is causal.

    `arrays` are an ordinary sample without padding.
    """
    return {
        (output, name): axis
        for name, mask in masks.items()
        for output, axis in _causal_outputs(model, arrays, name, mask.padding, clues)
    }


def is_decoder(
    model: Runner, arrays: Arrays, hints: Mapping[str, ValueDomain], clues: Clues
) -> bool:
    """Whether it scores the next token over a vocabulary, and takes no key-value cache."""
    if any(map(CACHE.search, arrays)) or not _attends(clues):
        return False
    outputs = model.run(arrays)
    for name, hint in hints.items():
        if not hint.range or name not in arrays or arrays[name].dtype.kind not in "iu":
            continue
        size = int(hint.range[1]) + 1
        scores = {
            output: array
            for output, array in outputs.items()
            if array.ndim == 3
            and 16 * size >= SPARE_LOGITS
            and 0 <= array.shape[2] - size < min(size, SPARE_LOGITS)
        }
        if any(array.shape[1] == 1 < arrays[name].shape[-1] for array in scores.values()):
            return True  # It scores the last token alone.
        others = (arrays[name] + 1) % size
        if scores and any(
            n in scores for n, _ in _causal_outputs(model, arrays, name, others, clues)
        ):
            return True
    return False


def where_blind(shape: tuple[int, ...], axis: int, tokens: Array) -> Array | None:
    """Return the positions before each row's first token, shaped to broadcast on an output."""
    if len(shape) <= axis or (shape[0], shape[axis]) != tokens.shape:
        return None
    is_blind = ~np.logical_or.accumulate(tokens, axis=1)
    return np.expand_dims(is_blind, [at for at in range(1, len(shape)) if at != axis])


def _attends(clues: Clues) -> bool:
    return any(output.follows_attention for output in clues.outputs.values())


def _causal_outputs(
    model: Runner, arrays: Arrays, name: str, others: Any, clues: Clues
) -> Iterator[tuple[str, int]]:
    """Yield the outputs that are causal in an input, each with its axis of tokens.

    Change one token in the middle of an input: earlier ones must stay, and later ones move.
    """
    length = arrays[name].shape[-1] if arrays[name].ndim > 1 else 0
    if length < SHORTEST or not _attends(clues):
        return
    middle = length // 2
    changed = np.where(np.arange(length) == middle, others, arrays[name]).astype(arrays[name].dtype)
    try:
        before, after = model.run(arrays), model.run({**arrays, name: changed})
    except ChildLostError:
        raise
    except ChildError:
        return
    for output, old in before.items():
        new = after[output]
        if (
            clues.outputs[output].follows_attention
            and old.shape == new.shape
            and old.dtype.kind in "fiu"
        ):
            with np.errstate(invalid="ignore"):
                has_moved = np.abs(old - new) > 10 * ROUNDING * np.abs(old[np.isfinite(old)]).max(
                    initial=0
                )
            for axis in (at for at in range(1, old.ndim) if old.shape[at] == length):
                earlier, _, later = np.split(has_moved, [middle, middle + 1], axis)
                if later.any() and not earlier.any():
                    yield output, axis
                    break
