"""Draw seeded values for one input."""

from collections.abc import Sequence
from dataclasses import replace
from enum import Enum
from typing import Any

import numpy as np

from tensortune.graph.inputs import Array, random_numbers
from tensortune.optimize.types import ValueDomain

WORDS = (b"", b"a", b"word", b"Two words", "çà ✓".encode(), b"42")
WILD_INTEGERS = (-1, 2, 3, 7, 100, 1000, 2**31 - 1)
LARGER = 10
FEW_ROWS = 8
MAX_WORDS, SENTENCE = 1000, 7


class Kind(Enum):
    """Of a sample. Each value completes "a sample of"."""

    USUAL = "ordinary values"
    POSITIVE = "values between 0 and 1"
    LARGE = "larger values"
    ODD = "odd values"
    WILD = "values that the model may not expect"
    EMPTY = "zeros and missing values"


def drawn(
    dtype: np.dtype[Any],
    shape: tuple[int, ...],
    hint: ValueDomain,
    kind: Kind,
    random: np.random.Generator,
) -> Array:
    values = _ordinary(dtype, shape, hint, kind, random)
    is_free = hint.range is None and not hint.odd
    if kind is Kind.EMPTY and is_free and dtype.kind in "biuf":
        return np.zeros(shape, dtype)
    others: list[Any] = []
    if kind is Kind.ODD:
        zeros = [0.0] if is_free and dtype.kind == "f" else []
        others = [*hint.odd, *(hint.range or ()), *zeros]
    elif kind is Kind.WILD and is_free and dtype.kind in "iu":
        others = list(WILD_INTEGERS)
    return _mixed(values, others, 0.5, random)


def with_words(hint: ValueDomain, words: Sequence[bytes]) -> ValueDomain:
    """Make a model's own words the usual ones. Sentences of them, and other words, are odd."""
    known = sorted(set(words))
    known = known[:: len(known) // MAX_WORDS + 1]
    sentences = [b" ".join(known[at : at + SENTENCE]) for at in range(0, len(known), SENTENCE)]
    return replace(hint, usual=tuple(known), odd=(*hint.odd, *WORDS, *sentences))


def resampled(real: Array, shape: tuple[int, ...], random: np.random.Generator) -> Array:
    """Draw each column from its real values. Few are varied a little, unless they are whole."""
    width = shape[-1] if real.ndim > 1 and real.shape[-1:] == shape[-1:] else 1
    rows = np.asarray(real).reshape(-1, width)
    values = rows[random.integers(len(rows), size=shape), np.arange(width) if shape else 0]
    if len(rows) < FEW_ROWS:
        varied = values * random.uniform(0.95, 1.05, shape)
        values = np.where(values == np.round(values), values, varied)
    return np.asarray(values, real.dtype)


def _ordinary(
    dtype: np.dtype[Any],
    shape: tuple[int, ...],
    hint: ValueDomain,
    kind: Kind,
    random: np.random.Generator,
) -> Array:
    if dtype.kind == "O":
        values = _mixed(np.empty(shape, object), list(WORDS), 1, random)
    elif dtype.kind in "biu":
        values = random_numbers(dtype, shape, _within(dtype, *map(int, hint.range or ())), random)
    else:
        limits = hint.range or ((0, 1) if kind is Kind.POSITIVE else None)
        values = random_numbers(dtype, shape, limits, random, LARGER if kind is Kind.LARGE else 1)
    is_pooled = hint.range is None and (dtype.kind != "f" or kind is Kind.USUAL)
    return _mixed(values, list(hint.usual), 1 if is_pooled else 0.5, random)


def _within(dtype: np.dtype[Any], *values: int) -> list[int]:
    low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return [min(max(value, low), high) for value in values]


def _mixed(values: Array, others: list[Any], share: float, random: np.random.Generator) -> Array:
    if not others:
        return values
    fitting = _within(values.dtype, *others) if values.dtype.kind in "biu" else others
    picked = np.array(fitting, values.dtype)[random.integers(len(others), size=values.shape)]
    return np.where(random.random(values.shape) < share, picked, values).astype(values.dtype)
