"""When outputs count as equal, and when a time counts as a gain."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tensortune.core.comparison import Status, Trial
from tensortune.graph.examples import Feature, pack, restored, unpack
from tensortune.optimize.optimizing import best_trial
from tensortune.optimize.timing import speed
from tensortune.optimize.verifying import difference

NAN, INF = math.nan, math.inf


@pytest.mark.parametrize(
    ("expected", "found", "error"),
    [
        ([1.0, NAN, INF], [1.5, NAN, INF], 0.5),
        ([1.0, 2.0], [9.0, NAN], INF),
        ([NAN], [0.0], INF),
        ([INF], [-INF], INF),
        ([INF], [1e38], INF),
        ([[1.0]], [1.0], INF),
        (1.0, 3.0, 2),
        ([], [], 0),
        ([2**62], [2**62 + 1], 1),
        (np.array([0], "u1"), np.array([3], "u1"), 3),
        ([True], [False], 1),
        (np.array([b"a"], object), np.array(["a"], object), 0),
        (np.array([b"a"], object), np.array([b"b"], object), INF),
    ],
)
def test_difference(expected, found, error):
    assert difference(np.asarray(expected), np.asarray(found)) == error


def timed(factor, noise, seed=0):
    """Both models meet the same slow spells, and each its own noise."""
    random = np.random.default_rng(seed)
    spells = random.uniform(1, 2, (31, 1))
    original, other = (spells * random.lognormal(0, noise, (31, 1)) * [1, 1] for _ in range(2))
    return speed((other / factor).tolist(), original.tolist(), 8)


@pytest.mark.parametrize(
    ("factor", "noise", "change"),
    [(1.2, 0.03, "faster"), (0.8, 0.03, "slower"), (1.03, 0, "no change"), (1.08, 1, "no change")],
)
def test_gain_must_stand_out_of_the_noise(factor, noise, change):
    assert timed(factor, noise).speedup.change == change


def test_equal_models_hardly_ever_show_a_gain():
    assert sum(timed(1, 0.2, seed).speedup.change == "faster" for seed in range(200)) <= 4


def test_percentiles():
    found = speed([[float(n)] for n in range(1, 201)], [[1.0]] * 200, 4)
    assert (found.p50, found.p99, found.runs, found.throughput) == (100.5, 198, 200, 4 / 100.5)


@pytest.mark.parametrize(
    ("factors", "may_keep", "chosen"),
    [([1.03, 0.5], True, 0), ([0.5, 0.9], False, 2), ([3, 2], True, 1), ([], False, None)],
)
def test_choice(factors, may_keep, chosen):
    trials = [Trial("original", "onnx", Status.ORIGINAL, speeds=(timed(1, 0),))]
    trials += [Trial("c", "onnx", Status.VERIFIED, speeds=(timed(f, 0),)) for f in factors]
    trials += [Trial("wrong", "onnx", Status.DIFFERS, speeds=(timed(9, 0),))]
    assert best_trial(trials, may_keep) == chosen


@given(st.lists(st.lists(st.integers(-(2**63), 2**63 - 1), max_size=3), min_size=1, max_size=4))
def test_examples_survive_numpys_loss_of_their_last_zeros(rows):
    features = {"ids": Feature("int64", None), "price": Feature("float32", (1,))}
    ids = np.ma.masked_all((len(rows), 3), "i8")
    for index, row in enumerate(rows):
        ids[index, : len(row)] = row
    examples = pack({"ids": ids, "price": np.zeros((len(rows), 1), "f4")}, features)
    saved = examples.astype(bytes)
    assert saved.tolist() != examples.tolist()
    for arrays in (unpack(saved, features), unpack(restored(saved), features)):
        assert [row.compressed().tolist() for row in arrays["ids"]] == rows
        assert arrays["price"].tolist() == [[0.0]] * len(rows)
