"""From `--input`, `--inputs` and `--batch-size` to shapes and values."""

import numpy as np
import pytest
from ir_models import Builder

from tensortune.core.errors import UsageError
from tensortune.graph.inputs import InputOptions, Specification, parse_specifications, read_sample
from tensortune.graph.profiling.feeds import feeds

TEXT = {"ids": ("batch", "length"), "mask": ("batch", "length")}


def given(*texts, **fields):
    return InputOptions(specifications=parse_specifications(texts), **fields)


@pytest.mark.parametrize(
    ("text", "name", "shape", "limits"),
    [
        ("ids:batch,64:0..999", "ids", ("batch", 64), ("0", "999")),
        ("x:1x3x8x8:-1.5..1e2", "x", (1, 3, 8, 8), ("-1.5", "1e2")),
        ("scope/x:0:[?, -1, 3]", "scope/x:0", (None, None, 3), None),
        ("x:(4,)", "x", (4,), None),
        ("rate::0..1", "rate", (), ("0", "1")),
    ],
)
def test_specification(text, name, shape, limits):
    assert parse_specifications([text]) == {name: Specification(shape, limits)}


@pytest.mark.parametrize("text", ["x", ":3", "x:3,,4", "x:-2", "x:3:5..1", "x:9999999999", "x:1.5"])
def test_wrong_specification_is_quoted(text):
    with pytest.raises(UsageError, match=f"^--input {text}: "):
        parse_specifications([text])


@pytest.mark.parametrize(
    ("said", "shape"),
    [
        (given(), (1, None)),
        (given(batch_size=8, other_axes=64), (8, 64)),
        (given("ids:n,16", batch_size=8), (8, 16)),
        (given("ids:4,16", batch_size=8), (4, 16)),
        (given(sample={"mask": np.ones((3, 5))}), (3, 5)),
    ],
)
def test_a_named_axis_has_one_size_in_all_inputs(said, shape):
    assert said.bind(TEXT) == {"ids": shape, "mask": shape}


def test_unnamed_first_axes_share_the_batch():
    declared = {"a": (None, 2), "b": (None,), "c": (5,), "d": None, "e": ()}
    assert given("a:3,2").bind(declared) == {"a": (3, 2), "b": (3,), "c": (5,), "d": None, "e": ()}


@pytest.mark.parametrize(
    ("said", "message"),
    [
        (given("image:1,3"), "no input named image. Did you mean images"),
        (given("images:1,4"), r"the model \[\?, 3\], --input \[1, 4\]"),
        (given(sample={"images": np.ones(3)}), r"the model \[\?, 3\], --inputs \[3\]"),
    ],
)
def test_what_contradicts_the_model_is_refused(said, message):
    with pytest.raises(UsageError, match=message):
        said.bind({"images": (None, 3)})


def test_samples_are_never_unpickled_and_damage_is_named(folder):
    np.savez("objects.npz", x=np.array([{}], object))
    np.savez("good.npz", x=np.arange(3))
    np.save("bare.npy", np.arange(3))
    (folder / "cut.npz").write_bytes((folder / "good.npz").read_bytes()[:-9])
    assert read_sample(folder / "good.npz")["x"].tolist() == [0, 1, 2]
    causes = {"objects.npz": "Object", "cut.npz": "whole", "bare.npy": "savez", "no.npz": "No such"}
    for name, cause in causes.items():
        with pytest.raises(UsageError, match=f"{name}.*{cause}"):
            read_sample(folder / name)


def model_of(dtype):
    builder = Builder()
    return builder.model(builder.input("x", (500,), dtype))


@pytest.mark.parametrize(
    ("dtype", "texts", "values"),
    [
        ("int32", [], {0, 1}),
        ("bool", [], {False, True}),
        ("string", [], {b""}),
        ("int64", [f"x:500:{2**63 - 2}..{2**63 - 1}"], {2**63 - 2, 2**63 - 1}),
    ],
)
def test_made_up_values(dtype, texts, values):
    assert set(feeds(model_of(dtype), given(*texts))["x"].tolist()) == values


def test_sample_takes_the_models_type_if_no_value_changes():
    assert feeds(model_of("int32"), given(sample={"x": np.arange(3)}))["x"].dtype == "int32"
    with pytest.raises(UsageError, match="x holds int64 values that are not int32"):
        feeds(model_of("int32"), given(sample={"x": np.array([2**40])}))
