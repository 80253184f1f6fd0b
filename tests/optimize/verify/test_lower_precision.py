"""A model of lower precision is judged by a measure that fits, on rows kept from calibration."""

import numpy as np
import pytest

from tensortune.core.results.optimize import Agreement, Ratio, Speed, Status, Trial
from tensortune.optimize.inputs.samples import Sample, Samples
from tensortune.optimize.inputs.schema import Field
from tensortune.optimize.ranking import best_trial
from tensortune.optimize.types import Options
from tensortune.optimize.verify.metrics import Outcome, agreements

PADDED = [np.array([[True, True, False]])]
STATES = [[[1.0, 0], [0, 1], [5, 5]]]


@pytest.mark.parametrize(
    ("name", "expected", "found", "tokens", "measure", "value"),
    [
        ("logits", [[1.0, 2], [4, 3]], [[0, 9], [3, 4]], [], "same top class", 0.5),
        ("y", [[0.1, 0.9]], [[0.4, 0.6]], [], "same top class", 1),
        ("logits", [[[1.0, 0]] * 3], [[[1, 0], [1, 0], [0, 1]]], PADDED, "same top class", 1),
        ("logits", [[1.0], [2], [3]], [[1], [5], [4]], [], "same order", 2 / 3),
        ("hidden", STATES, [[[2, 0], [-1, 0], [9, 9]]], PADDED, "worst embedding cosine", 0.5**0.5),
        ("y", [[3.0, 4], [1, 1]], [[4, 3], [2, 2]], [], "worst cosine", 0.96),
        ("y", [[0.0, 0]], [[0, 0]], [], "worst cosine", 1),
        ("y", [[3.0, 4]], [[np.nan, 4]], [], "worst cosine", 0),
        ("logits", [[[3.0], [4]]], [[[4], [3]]], [], "worst cosine", 0.96),
        ("label", [1, 2, 3, 4], [1, 2, 3, 0], [], "same values", 0.75),
    ],
)
def test_measure_fits_the_output(name, expected, found, tokens, measure, value):
    first, *_ = agreements(name, [Outcome(np.array(expected), np.array(found), tokens)], None)
    assert (first.measure, first.value) == (measure, pytest.approx(value))


def test_the_top_class_alone_is_not_enough_where_every_row_has_the_same():
    def verdicts(expected, found):
        outcome = Outcome(np.float32(expected), np.float32(found), [])
        return {each.measure: each.is_enough for each in agreements("logits", [outcome], None)}

    constant = verdicts([[4, 3], [9, -8]], [[1, 0], [1, 0]])
    assert constant == {"same top class": True, "worst cosine": False}
    assert verdicts([[4, 3], [-8, 9]], [[1, 0], [0, 1]]) == {"same top class": True}


@pytest.mark.parametrize("sizes", [[21], [1] * 5, [3, 4]])
def test_no_row_is_both_calibrated_and_judged_on(sizes):
    parts = np.split(np.arange(sum(sizes), dtype="f4")[:, None], np.cumsum(sizes)[:-1])
    given = [Sample("yours", {"x": part}) for part in parts]
    samples = Samples({"x": Field("float32", (None, 1))}, {}, given, Options(), False)
    calibration, held_out = samples.for_lower_precision()
    seen = [value for each in calibration for value in each["x"].flat]
    unseen = [value for each in held_out for value in each.arrays["x"].flat]
    assert sorted(seen + unseen) == list(range(sum(sizes)))
    assert len(unseen) - len(seen) in (0, 1)


def test_nothing_is_calibrated_on_made_up_rows():
    samples = Samples({"x": Field("float32", (None, 1))}, {}, [], Options(), False)
    calibration, held_out = samples.for_lower_precision()
    assert (calibration, sum(len(each.arrays["x"]) for each in held_out)) == ([], 32)


def trial(factor, **fields):
    speed = Speed(1, 1 / factor, 1, 1, 11, Ratio(factor, factor, factor), (1 / factor,) * 11)
    return Trial("c", "onnx", Status.VERIFIED, speeds=(speed,), **fields)


@pytest.mark.parametrize(("factor", "chosen"), [(2.04, 1), (3, 2)])
def test_precision_is_given_up_only_for_a_gain(factor, chosen):
    lossy = trial(factor, agreements=(Agreement("y", "worst cosine", 0.99, 0.98),))
    trials = [Trial("original", "onnx", Status.ORIGINAL), trial(2), lossy, trial(9, advice="x")]
    assert best_trial(trials, may_keep=True) == chosen


def test_real_rows_are_also_judged_with_padding_on_the_left():
    fields = dict.fromkeys(("ids", "mask"), Field("int64", (None, None)))
    arrays = {"ids": np.array([[7, 8, 9, 0]] * 2), "mask": np.array([[1, 1, 1, 0]] * 2)}
    *_, last = Samples(
        fields, {}, [Sample("yours", arrays)], Options(), False
    ).for_lower_precision()[1]
    assert [each.tolist() for each in last.arrays.values()] == [[[0, 7, 8, 9]], [[0, 1, 1, 1]]]
