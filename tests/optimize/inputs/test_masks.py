"""Masks are padded in every way, whatever the user's samples show."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from tensortune.graph.inputs import InputOptions, parse_specifications
from tensortune.optimize.inputs.masks import Mask, masks_among
from tensortune.optimize.inputs.samples import Sample, Samples
from tensortune.optimize.inputs.schema import Field, fields_of
from tensortune.optimize.types import Artifact, Options, TensorSpec
from tensortune.optimize.verify.output_diff import BLIND_ROWS, Reference

TOKENS = Field("int64", ("batch", "tokens"))
FIELDS = {"ids": TOKENS, "attention_mask": TOKENS}
UNPADDED = {"ids": np.arange(24).reshape(2, 12), "attention_mask": np.ones((2, 12), int)}


def masks(*specifications, given=(), name="attention_mask"):
    request = Options(InputOptions(specifications=parse_specifications(specifications)))
    samples = Samples(FIELDS, {}, [Sample("yours", each) for each in given], request, False)
    return [row for each in samples.for_verifying([1]) for row in each.arrays[name].tolist()]


@pytest.mark.parametrize("given", [[], [UNPADDED]])
def test_right_left_and_holes_occur_and_no_row_is_empty(given):
    texts = ["".join(map(str, row)) for row in masks(given=given)]
    assert all("1" in text for text in texts)
    assert any(text.startswith("1") and "01" not in text and "0" in text for text in texts)
    assert any(text.startswith("0") and "10" not in text for text in texts)
    assert any("101" in text for text in texts)


def test_range_of_ones_turns_padding_off():
    assert {value for row in masks("attention_mask:batch,n:1..1") for value in row} == {1}


@pytest.mark.parametrize(
    ("name", "values", "mask"),
    [
        ("mask", [[1, 0, 0], [1, 0, 0]], Mask(1, 0)),
        ("key_padding_mask", [[False, True, True]] * 2, Mask(0, 1)),
        ("padding_mask", [[1, 1, 1], [1, 0, 0]], Mask(1, 0)),
        ("src_mask", [[False] * 3] * 2, Mask(0, 1)),
        ("mask", [[0, 0, -1e9]] * 2, Mask(0, -1e9)),
        ("valid", [[1, 1, 1]] * 2, Mask(1, 0)),
        ("mask", [[0.3, 0.2, 1]] * 2, None),
        ("segments", [[0, 0, 0]] * 2, None),
    ],
)
def test_example_shows_which_value_is_padding(name, values, mask):
    example = {"ids": np.arange(6).reshape(2, 3), name: np.array(values)}
    assert masks_among(dict.fromkeys(example, TOKENS), example).get(name) == mask


def giving(*values):
    artifact = Artifact(Path("model"), "onnx", {}, ("y",), {}, ())
    return SimpleNamespace(artifact=artifact, run=lambda _: {"y": np.array([values], "f4")})


@pytest.mark.parametrize(
    ("found", "passes", "notes"),
    [
        ((1, 2, 3), True, ()),
        ((9, 2, 3), True, (BLIND_ROWS,)),
        ((1, 9, 3), False, ()),
        ((1, 2, 9), False, ()),
    ],
)
def test_under_causal_attention_only_padding_before_the_first_token_may_differ(
    found, passes, notes
):
    sample = Sample("a sample", {}, tokens={"mask": np.array([[False, True, False]])})
    reference = Reference(giving(1, 2, 3), [sample], None)
    assert (reference.compare(giving(*found)).reason is None) == (found == (1, 2, 3))
    reference.causal_axes = {("y", "mask"): 1}
    verdict = reference.compare(giving(*found))
    assert (verdict.reason is None, verdict.notes) == (passes, notes)


def test_batch_need_not_be_the_first_axis():
    slots = {
        "x": TensorSpec("float32", ("steps", "batch", 4)),
        "h": TensorSpec("float32", (1, "batch", 2)),
    }
    example = {"x": np.ones((7, 3, 4), "f4") / 2, "h": np.zeros((1, 3, 2), "f4")}
    axes = {"steps": (7, 4, 12)}
    model = Artifact(Path("m"), "eager", slots, (), {}, (), examples=[example], axes=axes)
    samples = Samples(fields_of(model), {}, [], Options(), False, model)
    assert [array.shape for array in samples.for_timing(16)[0].values()] == [(7, 16, 4), (1, 16, 2)]
    drawn = [each.arrays for each in samples.for_verifying([16])]
    assert {len(each["x"]) for each in drawn} == {4, 7, 12}
    assert all(each["x"].shape[1] == each["h"].shape[1] for each in drawn)
