"""Metrics for a model of lower precision: same top class, same order, cosine similarity."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tensortune.core.results.optimize import Agreement
from tensortune.graph.inputs import Array
from tensortune.optimize.inputs.masks import per_token
from tensortune.optimize.runtimes.client import Runner
from tensortune.optimize.verify.output_diff import Reference
from tensortune.optimize.verify.tolerance import Magnitudes

MIN_SHARE, MIN_COSINE = 0.95, 0.98
SCORES = re.compile(r"logit|prob|score|pred|class|softmax", re.IGNORECASE)
STATES = re.compile(r"hidden|embed|pool|feature", re.IGNORECASE)
MAX_RANKED = 2000
FAR_BELOW, MIN_CHANNELS = 30, 1 / 16
"""A smaller share of many channels is taken for dead ones."""


class Outcome(NamedTuple):
    """Of one output, on one sample."""

    expected: Array
    found: Array
    tokens: list[Array]


def measure_all(held_out: Reference, model: Runner, least: float | None) -> tuple[Agreement, ...]:
    """Measure each output's agreement with the original. The worst comes first."""
    outcomes: dict[str, list[Outcome]] = {}
    for sample, expected in held_out.accepted:
        for own_name, found in model.run(sample.arrays).items():
            name = model.artifact.output_aliases.get(own_name, own_name)
            if name in expected:
                outcome = Outcome(expected[name], found, list(sample.tokens.values()))
                outcomes.setdefault(name, []).append(outcome)
    every = [each for name in outcomes for each in agreements(name, outcomes[name], least)]
    return tuple(sorted(every, key=lambda each: (each.is_enough, each.least is None, each.value)))


def agreements(name: str, outcomes: Sequence[Outcome], least: float | None) -> Iterator[Agreement]:
    """Yield the metrics that fit one output.

    An output that may hold scores or an embedding is judged as an embedding.
    """

    def measured(measure: str, values: Array, floor: float | None) -> Agreement:
        value = float(values.min() if "cosine" in measure else values.mean())
        return Agreement(name, measure, value, floor if None in (floor, least) else least)

    outcomes = [each for each in outcomes if each.expected.size]
    if not outcomes:
        return
    first = outcomes[0].expected
    if first.dtype.kind != "f":
        yield measured("same values", _joined(_same_values, outcomes), MIN_SHARE)
    elif all(each.expected.size == len(np.atleast_1d(each.expected)) for each in outcomes):
        yield measured("same order", _same_order(outcomes), MIN_SHARE)
    elif _holds_scores(name, first):
        yield measured("same top class", _joined(_same_class, outcomes), MIN_SHARE)
        if len(np.unique(_joined(_top_classes, outcomes))) == 1:  # Even a constant would agree.
            yield measured("worst cosine", _joined(_cosines, outcomes), MIN_COSINE)
    elif STATES.search(name):
        pooled = [_pooled(each) for each in outcomes]
        yield measured("worst embedding cosine", _joined(_cosines, pooled), MIN_COSINE)
    else:
        parts = [outcomes, *_small_channels(outcomes)]
        cosines = [_joined(_cosines, part) for part in parts]
        yield measured("worst cosine", np.concatenate(cosines), MIN_COSINE)
        if first.ndim == 2:
            yield measured("same top class", _joined(_same_class, outcomes), None)


def _small_channels(outcomes: Sequence[Outcome]) -> Iterator[list[Outcome]]:
    """Yield the channels that lie far below the others, as scores do beside boxes in pixels."""
    slices = [Magnitudes(each.expected).slices for each in outcomes]
    for axis in range(1, min(map(len, slices))):
        if len({len(each[axis].largest) for each in slices}) == 1:
            scales = np.max([each[axis].largest for each in slices], axis=0)
            ordered = np.sort(scales[scales > 0])
            for top in ordered[:-1][ordered[1:] > FAR_BELOW * ordered[:-1]]:
                is_small = scales <= top
                if is_small.mean() >= MIN_CHANNELS or len(scales) <= 1 / MIN_CHANNELS:
                    yield [_channels(each, is_small, axis) for each in outcomes]


def _channels(outcome: Outcome, are_kept: Array, axis: int) -> Outcome:
    expected, found = (each.compress(are_kept, axis) for each in outcome[:2])
    return Outcome(expected, found, outcome.tokens)


def _holds_scores(name: str, array: Array) -> bool:
    sums_to_one = array.min() >= 0 and np.allclose(array.sum(axis=-1), 1, atol=1e-3)
    is_named = bool(SCORES.search(name)) and "box" not in name.lower()
    return array.ndim < 4 and array.shape[-1] > 1 and (sums_to_one or is_named)


def _joined(measure: Callable[[Outcome], Array], outcomes: Sequence[Outcome]) -> Array:
    return np.concatenate([np.ravel(measure(each)) for each in outcomes])


def _of_tokens(values: Array, outcome: Outcome) -> Array:
    is_token = per_token(values, outcome.tokens)
    return values if is_token is None else values[np.broadcast_to(is_token, values.shape)]


def _same_values(outcome: Outcome) -> Array:
    return _of_tokens(np.asarray(outcome.expected == outcome.found), outcome)


def _top_classes(outcome: Outcome) -> Array:
    return _of_tokens(outcome.expected.argmax(-1), outcome)


def _same_class(outcome: Outcome) -> Array:
    return _of_tokens(outcome.expected.argmax(-1) == outcome.found.argmax(-1), outcome)


def _same_order(outcomes: Sequence[Outcome]) -> Array:
    """For each pair of scores that are not equal, whether the same one is the higher."""
    expected = _joined(lambda each: each.expected, outcomes)[:MAX_RANKED]
    found = _joined(lambda each: each.found, outcomes)[:MAX_RANKED]
    is_higher = expected[:, None] > expected
    return (found[:, None] > found)[is_higher] if is_higher.any() else expected == found


def _pooled(outcome: Outcome) -> Outcome:
    """Average the states of a text's tokens, as an embedding does."""
    is_token = per_token(outcome.expected, outcome.tokens)
    if is_token is None or outcome.expected.ndim != 3:
        return outcome
    expected, found = (np.where(is_token, states, 0).sum(axis=1) for states in outcome[:2])
    return Outcome(expected, found, [])


def _cosines(outcome: Outcome) -> Array:
    is_token = per_token(outcome.expected, outcome.tokens)
    is_counted = np.isfinite(outcome.expected) & (True if is_token is None else is_token)
    expected, found = (
        np.where(is_counted, each, 0).astype(float).reshape(len(each), -1) for each in outcome[:2]
    )
    lengths = np.linalg.norm(expected, axis=1) * np.linalg.norm(found, axis=1)
    equal = (expected == found).all(axis=1).astype(float)
    cosines = np.divide((expected * found).sum(axis=1), lengths, out=equal, where=lengths > 0)
    return np.asarray(np.nan_to_num(cosines))
