"""A TensorFlow model's result keeps its entry points and assets, and rejects what it must."""

import gc
from pathlib import Path

import numpy as np
import pytest

from tensortune.graph.inputs import InputOptions
from tensortune.optimize.model_files import open_artifact
from tensortune.optimize.types import BuildContext, Inapplicable, Options

pytestmark = pytest.mark.framework
WARM_UP = "assets.extra/tf_serving_warmup_requests"


@pytest.fixture(scope="module")
def models():
    import frozen_models

    return frozen_models


@pytest.fixture
def tf(models):
    return models.tf


def inventory(path):
    from tensortune.optimize.targets.tensorflow.pipeline import inventory

    return inventory(BuildContext([]), open_artifact(path, InputOptions()))


def built(path, target="tensorflow", fuses=False, name="out", **options):
    from tensortune.optimize.targets.tensorflow.pipeline import build

    request = Options(**options)
    (out := path.with_name(name)).mkdir()
    build(out, open_artifact(path, request.given), request, target, fuses)
    return out


def require_same(tf, found, wanted):
    tf.nest.assert_same_structure(found, wanted)
    for ours, theirs in zip(tf.nest.flatten(found), tf.nest.flatten(wanted), strict=True):
        np.testing.assert_allclose(ours, theirs, 1e-4, 1e-5)


def size_of(path):
    return sum(file.stat().st_size for file in path.glob("variables/*"))


@pytest.mark.parametrize(("library", "endpoint"), [("keras", "serve"), ("tf_keras", "__call__")])
def test_keras_endpoints_are_aliases_that_need_no_second_copy(
    models, tf, folder, library, endpoint
):
    path = models.save_keras(folder / "towers", models.two_towers(models.KERASES[library]))
    (path / "assets.extra").mkdir()
    (path / WARM_UP).write_bytes(b"\x00requests")
    assert (inventory(path).entry_points, list(inventory(path).files)) == ([], [WARM_UP])
    out = built(path)
    old, new = (tf.saved_model.load(str(each)) for each in (path, out))
    feed = {name: tf.constant([[4], [5]]) for name in ("user", "item")}
    feed |= {"history": tf.constant([[1, 2, 3, 4]] * 2), "age": tf.constant([[0.5], [2]])}
    require_same(tf, getattr(new, endpoint)(feed), getattr(old, endpoint)(feed))
    assert set(new.signatures) == set(old.signatures)
    for name in old.signatures:
        require_same(tf, new.signatures[name](**feed), old.signatures[name](**feed))
    arrays = {name: tensor.numpy() for name, tensor in feed.items()}
    require_same(tf, models.run_in_session(out, arrays), models.run(path, arrays))
    signature = tf.saved_model.load(str(out)).signatures["serving_default"]
    gc.collect()
    require_same(tf, signature(**feed), models.run(path, arrays))
    assert size_of(out) < 1.2 * size_of(path)
    assert (out / WARM_UP).read_bytes() == b"\x00requests"
    once = built(path, name="once", per_request=["user"])
    loaded = tf.saved_model.load(str(once))
    shared = getattr(loaded, endpoint)(feed | {"user": feed["user"][:1]})
    require_same(tf, shared, getattr(old, endpoint)(feed | {"user": tf.constant([[4], [4]])}))
    assert [each.name for each in once.glob("assets.extra/*")] == [f"{Path(WARM_UP).name}.original"]


def tagger(models, folder, adjustable=False):
    tf, root = models.tf, models.tf.Module()
    (folder / "words.txt").write_text("a\nb\nc\n")
    root.words, root.kernel = tf.saved_model.Asset(str(folder / "words.txt")), None
    source = tf.lookup.TextFileInitializer(root.words, tf.string, -2, tf.int64, -1)
    root.table, root.kernel = (
        tf.lookup.StaticHashTable(source, 0),
        tf.Variable(models.noise(3, 2000)),
    )
    word = [tf.TensorSpec([None], tf.string, "word")]
    root.ids = tf.function(lambda word: root.table.lookup(word), word, False)
    root.embed = tf.function(
        lambda word: tf.gather(root.kernel, root.table.lookup(word)), word, False
    )
    signatures = {"serving_default": root.embed, "ids": root.ids}
    if adjustable:
        root.reset = tf.function(lambda: root.kernel.assign(tf.zeros([3, 2000])), [], False)
    tf.saved_model.save(root, str(folder / "tagger"), signatures)
    (folder / "words.txt").unlink()
    return folder / "tagger"


def test_other_signatures_functions_and_assets_stay(models, tf, folder):
    path, word = tagger(models, folder), tf.constant(["c", "?", "b"])
    assert inventory(path).entry_points == ["ids"]
    out, alone = (
        built(path),
        built(path, name="alone", given=InputOptions(signature="serving_default")),
    )
    old = tf.saved_model.load(str(path))
    wanted = old.embed(word), old.ids(word), {n: f(word=word) for n, f in old.signatures.items()}
    path.rename(folder / "gone")
    new = tf.saved_model.load(str(out))
    found = new.embed(word), new.ids(word), {n: f(word=word) for n, f in new.signatures.items()}
    require_same(tf, found, wanted)
    require_same(
        tf, models.run_in_session(out, {"word": word.numpy()}), wanted[2]["serving_default"]
    )
    single = tf.saved_model.load(str(alone))
    assert list(single.signatures) == ["serving_default"]
    for each in (new, single):
        assert tf.io.read_file(each.words.asset_path) == b"a\nb\nc\n"


def test_a_function_that_changes_the_signatures_weights_forbids_freezing(models, folder):
    with pytest.raises(Inapplicable, match=r"reset may change what serving_default reads"):
        built(tagger(models, folder, adjustable=True))


def test_the_signatures_of_tensorflow_1_stay(models, tf, folder):
    v1, path, x = tf.compat.v1, folder / "old", np.int64([7, 9])
    with tf.Graph().as_default(), v1.Session() as session:
        ids = v1.placeholder(tf.int64, [None])
        pairs = tf.lookup.KeyValueTensorInitializer(x, np.int64([2, 1]))
        rows = tf.lookup.StaticHashTable(pairs, 0).lookup(ids)
        hidden = tf.gather(v1.get_variable("table", [3, 70]), rows)
        y = hidden @ v1.get_variable("kernel", [70, 70]) * 2
        session.run(v1.global_variables_initializer())
        outputs = {"serving_default": y, "predict": y, "hidden": hidden}
        define = v1.saved_model.predict_signature_def
        signatures = {name: define({"ids": ids}, {"y": each}) for name, each in outputs.items()}
        builder = v1.saved_model.Builder(str(path))
        start = v1.tables_initializer()
        builder.add_meta_graph_and_variables(session, ["serve"], signatures, main_op=start)
        builder.save()
        session.run(start)
        wanted = session.run({name: {"y": each} for name, each in outputs.items()}, {ids: x})
    assert inventory(path).entry_points == ["hidden"]
    out, alone = (
        built(path),
        built(path, name="alone", given=InputOptions(signature="serving_default")),
    )
    new = tf.saved_model.load(str(out))
    require_same(tf, {n: f(ids=tf.constant(x)) for n, f in new.signatures.items()}, wanted)
    require_same(tf, models.run_in_session(out, {"ids": x}), wanted["predict"])
    names = {name for name in tf.saved_model.load(str(alone)).signatures if name[0] != "_"}
    assert names == {"serving_default", "predict"}


@pytest.mark.parametrize("fuses", [False, True])
def test_examples_that_differ_in_a_per_request_feature_are_rejected(models, tf, folder, fuses):
    path = models.save_graph(folder / "parsing", models.parsing)
    out = built(path, fuses=fuses, per_request=["words", "city", "age"])
    shared = {"words": [b"b", b"zz"], "city": [b"Oslo"], "age": [0.5]}
    loaded = tf.saved_model.load(str(out)).signatures["serving_default"]

    def feed(first=shared, **changes):
        rows = first | {"place": [1.0, 2.0]}, first | {"place": [0.0, 4.0], "item": [3]} | changes
        return {"examples": np.array([models.example(**each) for each in rows], object)}

    for good in feed(), feed({"age": [float("nan")]}), {"examples": np.array([], object)}:
        found = loaded(examples=tf.constant(good["examples"], tf.string))
        require_same(tf, found, models.run_in_session(path, good))
    for change in {"age": [0.6]}, {"words": [b"b", b"a"]}, {"city": [b"Oslo", b"Rome"]}:
        with pytest.raises(tf.errors.InvalidArgumentError, match="per_request"):
            loaded(examples=tf.constant(feed(**change)["examples"]))
        with pytest.raises(tf.errors.InvalidArgumentError, match="per_request"):
            models.run_in_session(out, feed(**change))


def test_several_rows_for_a_per_request_input_are_rejected(models, tf, folder):
    kernel, specs = models.noise(7, 3), {"u": ([None, 3],), "v": ([None, 4],)}
    path = models.save_function(folder / "f", lambda u, v: tf.concat([u, v], 1) @ kernel, **specs)
    feed = {"u": models.noise(2, 3), "v": models.noise(2, 4)}
    with pytest.raises(tf.errors.InvalidArgumentError, match="takes_one_row"):
        models.run(built(path, per_request=["u"]), feed)
    with pytest.raises(Exception, match="invalid dimensions for input: u"):
        models.run_onnx(built(path, "onnx", name="onnx", per_request=["u"]), feed)


def test_onnx_keeps_a_numeric_check_and_names_one_in_a_branch(models, tf, folder):
    def checked(x):
        return tf.debugging.check_numerics(x + 1, "large", name="large")

    def serve(x):
        tf.debugging.assert_greater(tf.size(x), 0)
        x = tf.debugging.check_numerics(x, "finite")
        return {"y": tf.cond(tf.reduce_sum(x) > 0, lambda: checked(x), lambda: x, name="gate")}

    path = models.save_function(folder / "checks", serve, x=([None],))
    [note] = inventory(path).lost_checks
    assert "the check of the inputs' values" in note and "gate/large" in note
    out = built(path, "onnx")
    np.testing.assert_equal(models.run_onnx(out, {"x": np.float32([1, 2])})["y"], [2, 3])
    for value in (np.nan, -np.inf):
        with pytest.raises(Exception, match="assertion_failed"):
            models.run_onnx(out, {"x": np.float32([1, value])})


@pytest.mark.parametrize("option", [{"max_norm": 1.0}, {"use_safe_embedding_lookup": False}])
def test_a_lookup_that_is_not_fused_takes_an_empty_batch(models, tf, folder, option):
    def build():
        ids = {"x": models.v1.placeholder(tf.int64, [None, 2])}
        identity = models.fc.categorical_column_with_identity("x", 9)
        column = models.fc.embedding_column(identity, 3, **option)
        return ids, {"y": models.v1.feature_column.input_layer(ids, [column])}

    path = models.save_graph(folder / "lookup", build)
    out = built(path, "onnx")
    for x in np.int64([[1, 8], [3, -1]]), np.zeros((0, 2), "int64"):
        require_same(tf, models.run_onnx(out, {"x": x}), models.run(path, {"x": x}))


@pytest.mark.parametrize("width", [2, None])
@pytest.mark.parametrize("is_embedded", [True, False])
def test_weights_that_stand_beside_their_ids_are_rejected(models, tf, folder, width, is_embedded):
    def build():
        types = {"x": tf.int64, "w": tf.float32}
        inputs = {name: models.v1.placeholder(types[name], [None, width]) for name in types}
        ids = models.fc.categorical_column_with_identity("x", 9)
        ids = models.fc.weighted_categorical_column(ids, "w")
        column = (
            models.fc.embedding_column(ids, 3) if is_embedded else models.fc.indicator_column(ids)
        )
        return inputs, {"y": models.v1.feature_column.input_layer(inputs, [column])}

    path = models.save_graph(folder / "weighted", build)
    feed = {"x": np.int64([[1, 8], [3, -1]]), "w": np.float32([[1, 2], [3, 0]])}
    for target, run in ("tensorflow", models.run), ("onnx", models.run_onnx):
        out = built(path, target, fuses=True, name=target)
        require_same(tf, run(out, feed), models.run(path, feed))
        for weights in [[1, 0], [3, 0]], [[1, 0], [3, 4]], [[1, 2], [3, 4]]:
            with pytest.raises(Exception, match=r"not in \[0, 1\)|out of data bounds"):
                run(out, feed | {"w": np.float32(weights)})
