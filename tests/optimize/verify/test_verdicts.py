"""When outputs count as equal, and when a time counts as a gain."""

import math
from itertools import cycle
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tensortune.core.results.optimize import Status, Trial
from tensortune.graph.tf_example import Feature, pack, restored, unpack
from tensortune.optimize.bench import latency
from tensortune.optimize.bench.latency import speed
from tensortune.optimize.inputs.samples import Sample
from tensortune.optimize.inputs.schema import align
from tensortune.optimize.ranking import best_trial
from tensortune.optimize.runtimes import worker
from tensortune.optimize.types import Artifact, TensorSpec
from tensortune.optimize.verify.output_diff import Reference, difference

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


def giving(values, dtype="f4"):
    artifact = Artifact(Path("model"), "onnx", {}, ("y",), {}, ())
    return SimpleNamespace(artifact=artifact, run=lambda arrays: {"y": np.array(values, dtype)})


@pytest.mark.parametrize(
    ("expected", "found", "dtype", "passes"),
    [
        ([2, -1e9, -1e9], [3, -1e9, -1e9], "f4", False),
        ([2, -1e4, -3e38], [2, -2e4, -3e38], "f4", False),
        ([2, 0, -1e9], [2, 1e-5, -1.00001e9], "f4", True),
        ([1, 1e-9], [1, 2e-9], "f4", True),
        ([1e-9, 0], [2e-9, 0], "f4", False),
        ([1.0004], [1], "f2", True),
        ([1.0004], [1], "f4", False),
    ],
)
def test_tolerance_follows_the_scale_but_not_a_mask(expected, found, dtype, passes):
    reference = Reference(giving(expected), [Sample("a sample", {})], None)
    assert (reference.compare(giving(found, dtype)).reason is None) == passes


def declaring(**slots):
    slots = {name: TensorSpec(*slot) for name, slot in slots.items()}
    return Artifact(Path("model"), "onnx", slots, tuple(slots), {}, (), results=slots)


ROW, WIDER, IDS = ("float32", (None, 2)), ("float32", (None, 4)), ("int64", (None, 2))


@pytest.mark.parametrize(
    ("theirs", "names", "is_guess"),
    [
        ({"x": WIDER, "y": IDS, "z": ROW}, ["user", "ids", "ad"], True),
        ({"x": ROW, "y": ROW, "z": ROW}, ["ad", "ids", "user"], True),
        (
            {"user:0": ROW, "out.ids": ROW, "serving_default_ad:0": ROW},
            ["user", "ids", "ad"],
            False,
        ),
    ],
)
def test_other_names_are_paired_by_stem_shape_type_and_order(theirs, names, is_guess):
    other, remarks = align(declaring(ad=ROW, ids=IDS, user=WIDER), declaring(**theirs))
    assert other.aliases == other.output_aliases == dict(zip(theirs, names, strict=True))
    assert bool(remarks) == is_guess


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


@pytest.mark.parametrize(("factor", "chosen"), [(1, 1), (0.5, 0)])
def test_frozen_graph_gives_way_to_a_candidate_that_is_as_fast(factor, chosen):
    trials = [
        Trial("original", "tensorflow", Status.ORIGINAL),
        Trial("c", "tensorflow", Status.VERIFIED, speeds=(timed(factor, 0),)),
    ]
    assert best_trial(trials, may_keep=True, wins_ties=True) == chosen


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


class Timed:
    def __init__(self, *seconds):
        self.seconds = cycle(seconds)

    def hold(self, samples):
        pass

    def burst(self, seconds):
        return [next(self.seconds)]


@pytest.mark.parametrize(
    ("seconds", "is_extended"), [([0.7], False), ([1], False), ([1.1, 0.7, 0.7, 0.7, 0.7], True)]
)
def test_gain_in_doubt_gets_more_rounds(monkeypatch, seconds, is_extended):
    monkeypatch.setattr(latency, "SECONDS_PER_MODEL", 0)
    original, other = Timed(1), Timed(*seconds)
    found = latency.time_in_turns([original, other], [], 1)[other]
    assert (found.runs > latency.MIN_ROUNDS) == is_extended
    assert (found.speedup.change == "faster") == (seconds != [1])


def test_turn_ends_only_when_spinning_threads_rest(monkeypatch):
    used, naps = iter([0, 1, 1, 2, 2, 2]), []
    monkeypatch.setattr(
        worker, "time", SimpleNamespace(process_time=used.__next__, sleep=naps.append)
    )
    worker.settle()
    assert len(naps) == 3
