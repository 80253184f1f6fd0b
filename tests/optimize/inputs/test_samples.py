"""The seeded samples, and the user's."""

import numpy as np
import pytest

from tensortune.core.errors import UsageError
from tensortune.graph.inputs import InputOptions, parse_specifications
from tensortune.graph.tf_example import Feature, pack
from tensortune.optimize.inputs.npz import read_user_sample
from tensortune.optimize.inputs.samples import Sample, Samples
from tensortune.optimize.inputs.schema import Field, fields_of
from tensortune.optimize.prepare import user_samples
from tensortune.optimize.types import Artifact, Options, TensorSpec, ValueDomain

FIELDS = {
    "req": Field("int64", (None, 1)),
    "ids": Field("int64", (None, None)),
    "weights": Field("float32", (None, None)),
    "image": Field("float32", (None, "height", 2)),
}
ODD = (-(2**63), -2, 2**63 - 1)
HINTS = {
    "req": ValueDomain((0, 9), odd=ODD, may_be_missing=True),
    "ids": ValueDomain((0, 99), rejected=(100,), may_be_missing=True),
    "weights": ValueDomain((0.5, 2.0), weighs="ids"),
}
MODEL = Artifact(None, "onnx", {}, (), {}, ())


def samples(*specifications, given=(), fields=FIELDS):
    request = Options(
        InputOptions(specifications=parse_specifications(specifications)), per_request=["req"]
    )
    return Samples(fields, HINTS, given, request, keeps_lists=False)


def values(name, found):
    return {value for each in found for value in each.arrays[name].ravel().tolist()}


def test_samples_meet_new_shapes_and_odd_values_and_repeat_exactly():
    found = list(samples().for_verifying([16]))
    assert {each.arrays["image"].shape[:2] for each in found} >= {(16, 64), (1, 5), (2, 33)}
    assert values("req", found) >= {-1, *ODD}
    assert min(values("image", found)) < -10
    assert [each.must_be_rejected for each in found] == [100 in e.arrays["ids"] for e in found]
    for each, again in zip(found, samples().for_verifying([16]), strict=True):
        assert len(np.unique(each.arrays["req"])) == 1
        assert np.array_equal(each.arrays["ids"] == -1, each.arrays["weights"] == 0)
        assert np.array_equal(each.arrays["image"], again.arrays["image"])


def test_users_shape_and_range_hold():
    found = list(samples("req:n,1:3..4", "image:n,7,2:0..255").for_verifying([4]))
    assert values("req", found) == {3, 4}
    assert {each.arrays["image"].shape[1] for each in found} == {7}
    assert (min(values("image", found)), max(values("image", found))) == (0, 255)


def test_fixed_batch_size_stays():
    assert samples(fields={"req": Field("int64", (8, 1))}).sizes.rows(64) == 8


def saved(folder, **changes):
    arrays = {"req": [[7]], "ids": [[1], [2]], "weights": [[1], [1]], "image": np.ones((2, 3, 2))}
    np.savez(folder / "s.npz", **{k: v for k, v in (arrays | changes).items() if v is not None})
    return read_user_sample(folder / "s.npz", MODEL, FIELDS, ["req"])


def test_users_sample_is_cast_and_resized_for_timing(folder):
    own = samples(given=[Sample("mine", saved(folder))])
    [arrays] = own.for_timing(5)
    assert (own.given_rows(), arrays["image"].dtype) == ([2], "float32")
    assert (arrays["req"].ravel().tolist(), arrays["ids"].ravel().tolist()) == (
        [7] * 5,
        [1, 2, 1, 2, 1],
    )


@pytest.mark.parametrize("req", [7, [7], [7, 7], [[7], [7]]])
def test_one_value_for_each_item_may_lack_its_axis(folder, req):
    assert saved(folder, req=req)["req"].tolist() == [[7], [7]]


PRICES = {"price": Feature("float32", (1,)), "id": Feature("int64", (1,))}
PARSER = Artifact(
    None, "", {"in": TensorSpec("string", (None,))}, (), {}, (), serialised="in", features=PRICES
)


def of_examples(folder, arrays, **options):
    np.savez(folder / "s.npz", **arrays)
    request = Options(samples=[folder / "s.npz"], **options)
    return user_samples([PARSER], fields_of(PARSER), request)[0].arrays


def test_absent_feature_stays_absent_unless_a_model_takes_tensors(folder):
    examples = pack({"price": np.ma.masked_less([[0.0], [3.0]], 1), "id": [[1], [2]]}, PRICES)
    assert [b"price" in each for each in examples] == [False, True]
    file = {"in": examples.astype(bytes)}
    assert of_examples(folder, file)["price"].tolist() == [[None], [3]]
    assert of_examples(folder, file, unpacks_examples=True)["price"].tolist() == [[3], [3]]


def test_wrong_features(folder):
    with pytest.raises(UsageError, match="not every feature has 2 rows: price"):
        of_examples(folder, {"price": [[1]], "id": [[1], [2]]})
    examples = pack({"price": [[1]]}, {"price": PRICES["id"]})
    with pytest.raises(UsageError, match="price must hold float32"):
        of_examples(folder, {"in": examples.astype(bytes)})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"req": [[7], [8]]}, "req is per request, so it needs one row, or equal ones"),
        ({"ids": None}, "lacks the inputs ids"),
        ({"imag": [1]}, "no input named imag. Did you mean image"),
        ({"image": np.ones((2, 3, 4))}, "shapes of input image do not agree"),
        ({"ids": [[0.5], [1]]}, "ids holds float64 values that are not int64"),
    ],
)
def test_wrong_sample(folder, changes, message):
    with pytest.raises(UsageError, match=message):
        saved(folder, **changes)
