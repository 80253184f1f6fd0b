"""Models of feature columns, fused and written for both targets, against TensorFlow."""

import json
import runpy
import shutil
import subprocess
import sys

import column_models
import numpy as np
import pytest
from harness import ROOT, invoke

from tensortune.graph.inputs import InputOptions
from tensortune.graph.tf_example import PADDING, pack
from tensortune.optimize.model_files import open_artifact
from tensortune.optimize.targets.tensorflow import plan
from tensortune.optimize.types import Inapplicable, Options

pytestmark = pytest.mark.framework
WIDE_DEEP = ROOT / "benchmarks" / "models" / "wide_deep.py"
TARGETS = ("tensorflow", "onnx")


def loaded(folder):
    """Return a function that runs a model by its stock runtime."""
    import onnxruntime
    import tensorflow as tf

    if (folder / "model.onnx").exists():
        session = onnxruntime.InferenceSession(folder / "model.onnx")
        return lambda inputs: session.run(None, inputs)[0]
    model = tf.saved_model.load(str(folder))

    def run(inputs):
        tensors = {name: tf.constant(each) for name, each in inputs.items()}
        return next(iter(model.signatures["serving_default"](**tensors).values())).numpy()

    return run


def as_tensors(arrays, per_request):
    """Pad the lists, and keep one row of what is per request."""
    padded = {
        name: np.ma.filled(each, b"" if each.dtype == object else PADDING.get(each.dtype.name, -1))
        for name, each in arrays.items()
    }
    return {name: each[:1] if name in per_request else each for name, each in padded.items()}


def fused(model, folder, target, per_request=False, unpacks=False):
    """Return a function from the model's feed to the fused model's output, and the notes."""
    from tensortune.optimize.targets.tensorflow.pipeline import build

    names = tuple(name for name in model.features if per_request and name.startswith("req_"))
    request = Options(per_request=names, unpacks_examples=unpacks)
    (folder := folder / f"{target}-{per_request}-{unpacks}").mkdir()
    notes = build(folder, open_artifact(model.path, InputOptions()), request, target, True)
    run = loaded(folder)
    if model.form == "examples" and not unpacks:
        return lambda arrays: run(model.inputs(arrays)), notes
    return lambda arrays: run(as_tensors(arrays, names)), notes


def check(model, run):
    for seed, (rows, odd, missing) in enumerate(
        [(40, 0.5, 0.3), (1, 0, 0), (3, 0, 1), (9, 0, 0.3)]
    ):
        arrays = model.feed(rows, seed, odd, missing)
        np.testing.assert_allclose(run(arrays), model.run(arrays)["score"], 1e-5, 1e-5)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("form", column_models.FORMS)
def test_random_mixes_of_columns_match_tensorflow(tmp_path, form, seed):
    kinds = None if seed else column_models.NUMBERS
    model = column_models.export(tmp_path / "original", form, seed, kinds)
    ways = [(target, form == "examples") for target in TARGETS]
    ways += [("tensorflow", False)] * (form == "examples")
    for number, (target, unpacks) in enumerate(ways):
        per_request = (seed + number) % 3 != 1
        run, notes = fused(model, tmp_path, target, per_request, unpacks)
        [count] = [int(note.split()[1]) for note in notes if note.startswith("Fused")]
        assert count >= model.lookups
        check(model, run)


@pytest.mark.parametrize("form", column_models.FORMS)
def test_strings_stay_in_tensorflow_beside_fused_lookups(tmp_path, form):
    model = column_models.export(tmp_path / "original", form, 0, ["words", "hashed", "words"])
    check(model, fused(model, tmp_path, "tensorflow", per_request=True)[0])


@pytest.mark.parametrize("target", TARGETS)
def test_an_id_past_its_table_is_still_an_error(tmp_path, target):
    model = column_models.export(tmp_path / "original", "session", 0, ["identity"] * 4)
    run, _ = fused(model, tmp_path, target, per_request=True)
    limits = {name: each.limit for name, each in model.features.items() if each.limit}
    assert len(limits) > 1
    for name, limit in limits.items():
        arrays = model.feed(3, odd=0, missing=0)
        for rejected in (limit, limit + 2, np.iinfo(arrays[name].dtype).max):
            arrays[name][:] = rejected
            for each in (model.run, run):
                with pytest.raises(Exception, match=r"is not in \[0|out of (data bounds|range)"):
                    each(arrays)


def by_hand(folder, build):
    """Save what `build` makes of two columns, each over its own input."""
    import tensorflow as tf

    v1, fc = tf.compat.v1, tf.feature_column
    with tf.Graph().as_default():
        inputs = {name: v1.placeholder(tf.int64, (None, 2), name) for name in "ab"}
        inputs["extra"] = v1.placeholder(tf.float32, (None, None), "extra")
        hashed = (fc.categorical_column_with_hash_bucket(name, 9, tf.int64) for name in "ab")
        a, b = (v1.feature_column.input_layer(inputs, [fc.embedding_column(h, 3)]) for h in hashed)
        column_models.save(folder, inputs, {"score": build(tf, a, b, inputs["extra"])})
    return column_models.ColumnModel("session", folder)


@pytest.mark.parametrize(
    ("build", "rows_of_b"),
    [
        (lambda tf, a, b, extra: tf.matmul(a, b, transpose_b=True), 7),
        (lambda tf, a, b, extra: tf.concat([a, b, a], 0), 7),
        (lambda tf, a, b, extra: tf.concat([a, extra, b], 1), 4),
        (lambda tf, a, b, extra: tf.concat([a, a * b, b, tf.add_n([a, b, a]), a], -1), 4),
    ],
    ids=["two batches", "other axis", "free width between", "used many times"],
)
def test_columns_may_meet_in_any_way(tmp_path, build, rows_of_b):
    model, random = by_hand(tmp_path / "original", build), np.random.default_rng(0)
    arrays = {n: random.integers(-1, 5, (rows, 2)) for n, rows in (("a", 4), ("b", rows_of_b))}
    arrays["extra"] = random.random((4, 5), "float32")
    for target in TARGETS:
        result = fused(model, tmp_path, target)[0](arrays)
        np.testing.assert_allclose(result, model.run(arrays)["score"], 1e-5, 1e-6)


def test_a_model_of_columns_has_a_fallback_after_it_was_fused(tmp_path):
    from tensortune.optimize.targets.tensorflow.pipeline import build

    model = column_models.export(tmp_path / "original", "session", 0, ["hashed"])
    recipes = plan.recipes(open_artifact(model.path, InputOptions()), Options())
    first, second = (each for each in recipes if each.target == "tensorflow")
    assert (first.is_fallback, second.is_fallback) == (False, True)
    for recipe in (first, second):
        (folder := tmp_path / recipe.name).mkdir()
        build(folder, *recipe.build.arguments)
    run = loaded(folder)
    check(model, lambda arrays: run(as_tensors(arrays, ())))


def test_a_model_without_columns_lists_no_fused_lookups(tmp_path):
    import frozen_models

    path = frozen_models.save_function(tmp_path / "plain", lambda x: {"y": -x}, x=([None, 2],))
    with pytest.raises(Inapplicable, match=r"^$"):
        fused(column_models.ColumnModel("session", path), tmp_path, "onnx")


ALONE = """
import sys
sys.modules.update(tensortune=None, tf2onnx=None, onnx=None, tensorflow=None)
import numpy as np, onnxruntime
inputs = dict(np.load("inputs.npz"))
[first] = onnxruntime.InferenceSession(sys.argv[1] + "/model.onnx").run(["score"], inputs)
del sys.modules["tensorflow"]
import tensorflow as tf
model = tf.saved_model.load(sys.argv[2])
second = model.signatures["serving_default"](**{k: tf.constant(v) for k, v in inputs.items()})
np.save("scores.npy", [first, second["score"]])
"""


def test_the_results_run_without_tensortune_or_the_original(tmp_path):
    model = column_models.export(tmp_path / "original", "session", 0, column_models.NUMBERS)
    arrays = model.feed(9)
    expected = model.run(arrays)["score"]
    for target in TARGETS:
        fused(model, tmp_path, target)
    shutil.rmtree(model.path)
    np.savez(tmp_path / "inputs.npz", **as_tensors(arrays, ()))
    folders = sorted(tmp_path.glob("*-False-False"))
    subprocess.run([sys.executable, "-I", "-c", ALONE, *folders], cwd=tmp_path, check=True)
    np.testing.assert_allclose(np.load(tmp_path / "scores.npy"), [expected] * 2, 1e-5, 1e-5)


@pytest.fixture(scope="module")
def wide_deep(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wide_deep")
    subprocess.run([sys.executable, WIDE_DEEP, folder], check=True, capture_output=True)
    return folder


@pytest.mark.parametrize("form", ["keras", "examples"])
def test_wide_and_deep_is_optimised_by_one_command(wide_deep, tmp_path, monkeypatch, form):
    monkeypatch.setenv("TF_USE_LEGACY_KERAS", "1")  # So that the script's change is undone.
    source = runpy.run_path(str(WIDE_DEEP))
    original, output = wide_deep / form, tmp_path / "fast"
    flags = ["--per-request", "req_*"] * (form == "keras")
    result = invoke("optimize", original, "-o", output, "--batch-size", 64, "--threads", 1, *flags)
    assert result.exit_code == 0, result.output
    candidates = json.loads((output / "report.json").read_text())["candidates"]
    targets = TARGETS if form == "keras" else TARGETS[:1]
    found = [(each["name"], each["target"], each["status"]) for each in candidates]
    assert found == [("fused lookups", target, "verified") for target in targets]

    before, after, random = loaded(original), loaded(output), np.random.default_rng(0)
    features = open_artifact(original, InputOptions()).features
    for seed in range(8):
        arrays = source["request"](100, seed)
        for name, (kind, buckets, *_) in source["CATEGORICAL"].items():
            odd = [n for n in column_models.ODD_IDS if kind == "hash" or n < buckets]
            shape = arrays[name].shape
            is_odd = random.random(shape) < seed / 10
            arrays[name] = np.where(is_odd, random.choice(odd, shape), arrays[name])
        whole = {name: each[np.arange(100) % len(each)] for name, each in arrays.items()}
        if form == "examples":
            lists = {name: np.ma.masked_equal(each, -1) for name, each in whole.items()}
            arrays = whole = {"examples": pack(lists, features)}
        np.testing.assert_allclose(after(arrays), before(whole), 0, 1e-5)
