"""Loading, cleaning and writing a TensorFlow model keep its answers."""

import numpy as np
import pytest

from tensortune.optimize.types import Inapplicable

pytestmark = pytest.mark.framework
LIBRARIES = pytest.mark.parametrize("library", ["keras", "tf_keras"])


@pytest.fixture(scope="module")
def models():
    import frozen_models

    return frozen_models


@pytest.fixture
def tf(models):
    return models.tf


@pytest.fixture
def clean(models):
    from tensortune.optimize.targets.tensorflow.passes.simplify import clean

    return clean


@LIBRARIES
def test_batch_norms_are_folded_unless_the_product_has_other_readers(
    models, clean, folder, library
):
    path = models.save_keras(folder / "cnn", models.cnn(models.KERASES[library]))
    feed = {"image": models.noise(3, 9, 9, 3)}
    expected, frozen = models.run(path, feed), clean(models.frozen_of(path))
    assert frozen.notes[-1] == "Folded fixed scales into the weights of 3 layers."
    assert not [each for node in frozen.graph.node for each in node.input if each.startswith("^")]
    models.check(frozen, folder / "out", feed, expected)
    frozen = clean(models.frozen_of(models.freeze(path)))
    models.check(frozen, folder / "frozen", feed, {"Identity": next(iter(expected.values()))})


@LIBRARIES
def test_recurrent_layers(models, clean, folder, library):
    path = models.save_keras(folder / "lstm", models.recurrent(models.KERASES[library]))
    feed = {"steps": models.noise(2, 5, 3)}
    models.check(clean(models.frozen_of(path)), folder / "out", feed, models.run(path, feed))


def looping(tf, x, ids, weights):
    def step(i, h):
        row = tf.gather(weights, tf.gather(ids, i))
        return i + 1, tf.cond(i % 2 > 0, lambda: tf.tanh(h @ weights), lambda: h + row)

    return {"y": tf.while_loop(lambda i, _: i < 3, step, (0, x))[1]}


def test_variables_in_a_branch_in_a_loop(models, tf, clean, folder):
    weights = tf.Variable(models.noise(4, 4))
    specs = {"x": ([None, 4],), "ids": ([3], tf.int32)}
    path = models.save_function(
        folder / "loop", lambda x, ids: looping(tf, x, ids, weights), weights, **specs
    )
    feed = {"x": models.noise(2, 4), "ids": np.int32([3, 0, 1])}
    models.check(clean(models.frozen_of(path)), folder / "out", feed, models.run(path, feed))


@pytest.mark.parametrize("use_resource", [False, True])
def test_the_loops_and_variables_of_tensorflow_1(models, tf, clean, folder, use_resource):
    v1 = tf.compat.v1

    def build():
        x, ids = v1.placeholder(tf.float32, [None, 4]), v1.placeholder(tf.int32, [3])
        weights = v1.get_variable("weights", [4, 4], use_resource=use_resource)
        return {"x": x, "ids": ids}, looping(tf, x, ids, weights)

    v1.disable_control_flow_v2()
    try:
        path = models.save_graph(folder / "loop", build)
    finally:
        v1.enable_control_flow_v2()
    feed = {"x": models.noise(2, 4), "ids": np.int32([3, 0, 1])}
    frozen = clean(models.frozen_of(path))
    assert "Enter" in models.ops(frozen)
    models.check(frozen, folder / "out", feed, models.run_in_session(path, feed), with_onnx=False)


def test_a_vocabulary_outlives_its_file(models, tf, clean, folder):
    (words := folder / "words.txt").write_text("".join(f"w{n}\n" for n in range(5000)))
    source = tf.lookup.TextFileInitializer(str(words), tf.string, -2, tf.int64, -1)
    state = tf.lookup.StaticHashTable(source, 0), tf.Variable(models.noise(5000, 4))
    path = models.save_function(
        folder / "lookup",
        lambda word, unused: {"y": tf.gather(state[1], state[0].lookup(word))},
        state,
        word=([None], tf.string),
        unused=([None, 2],),
    )
    feed = {"word": np.array(["w4999", "other", "w7"], object), "unused": models.noise(3, 2)}
    expected, frozen = models.run(path, feed), clean(models.frozen_of(path))
    for file in (words, path / "assets" / words.name):
        file.unlink()
    models.check(frozen, folder / "out", feed, expected)
    assert (folder / "out" / "saved_model.pb").stat().st_size < 20_000


@LIBRARIES
def test_lookup_layers(models, clean, folder, library):
    keras = models.KERASES[library]
    word, code = (
        keras.Input((2,), dtype="string", name="word"),
        keras.Input((1,), dtype="int64", name="code"),
    )
    ids = (
        keras.layers.StringLookup(vocabulary=["a", "b"])(word),
        keras.layers.IntegerLookup(vocabulary=[5, 10**18])(code),
    )
    rows = keras.layers.Embedding(3, 4)(keras.layers.Concatenate()(list(ids)))
    path = models.save_keras(folder / "lookups", keras.Model([word, code], rows))
    feed = {"word": np.array([["a", "?"], ["", "b"]], object), "code": np.int64([[10**18], [-3]])}
    models.check(clean(models.frozen_of(path)), folder / "out", feed, models.run(path, feed))


def test_large_kernels_are_stored_as_onnx_reads_them(models, tf, clean, folder):
    kernel = tf.Variable(models.noise(3, 2, 50, 60) / 20)
    path = models.save_function(
        folder / "wide", lambda x: tf.nn.conv2d(x, kernel, 1, "SAME"), kernel, x=([None, 4, 4, 50],)
    )
    feed = {"x": models.noise(2, 4, 4, 50)}
    models.check(clean(models.frozen_of(path)), folder / "out", feed, models.run(path, feed))
    stored = models.onnx.load(folder / "out" / "model.onnx").graph.initializer
    assert [each.dims for each in stored if len(each.dims) == 4] == [[60, 50, 3, 2]]


def test_what_the_original_rejects_is_rejected(models, tf, clean, folder):
    table = tf.Variable(models.noise(5, 2))

    @tf.function
    def checked(x):
        tf.debugging.assert_less(x, 10.0)
        return x + 1

    def serve(x, ids, hot):
        return {"y": checked(x), "rows": tf.gather(table, ids), "counts": tf.one_hot(hot, 3)}

    specs = {"x": ([None],), "ids": ([None], tf.int64), "hot": ([None], tf.int32)}
    path = models.save_function(folder / "checks", serve, table, **specs)
    feed = {"x": np.float32([1, 2]), "ids": np.int64([0, 4]), "hot": np.int32([-1, 2])}
    frozen = clean(models.frozen_of(path))
    models.check(frozen, folder / "out", feed, models.run(path, feed))
    for runner in models.written(frozen, folder / "again"):
        for change in ({"x": np.float32([1, 20])}, {"ids": np.int64([0, -1])}):
            with pytest.raises(Exception, match=r"assertion.failed|not in \[0|out of data bounds"):
                runner(feed | change)


@pytest.mark.parametrize("is_old", [False, True])
def test_negative_ids_do_not_count_from_the_end_in_or_beside_a_branch(models, tf, folder, is_old):
    v1 = tf.compat.v1

    def build():
        inputs = {name: v1.placeholder(tf.int64, [None, 1]) for name in ("ids", "places", "hot")}
        ids, places, hot = inputs.values()
        table = tf.nn.l2_normalize(v1.get_variable("table", [5, 3]), 1)
        y = tf.cond(tf.size(ids) > 1, lambda: tf.gather(table, ids), lambda: tf.one_hot(hot, 3))
        return inputs, {"y": y, "rows": tf.gather_nd(table, places)}

    if is_old:
        v1.disable_control_flow_v2()
    try:
        path = models.save_graph(folder / "branch", build)
    finally:
        v1.enable_control_flow_v2()
    feed = {"ids": np.int64([[4]]), "places": np.int64([[2]]), "hot": np.int64([[-1]])}
    models.check(models.frozen_of(path), folder / "out", feed, models.run(path, feed))
    for name in ("ids", "places"):
        with pytest.raises(Exception, match=r"out of data bounds|invalid index"):
            models.run_onnx(folder / "out", feed | {name: np.int64([[0], [-1]])})


def test_integers_are_divided_and_strings_compared_exactly(models, tf, folder):
    def serve(n, by, text):
        tests = {"is_one": text == "1", "is_some": tf.not_equal("", text), "same": n == by}
        return {"quotient": n // by, "remainder": n % by} | tests

    specs = {"n": ([None, 1], tf.int64), "by": ([None], tf.int64), "text": ([None], tf.string)}
    path = models.save_function(folder / "exact", serve, **specs)
    feed = {
        "n": np.int64([[0], [-7], [7], [-1], [2**63 - 1], [-(2**63)], [1234567890123456789]]),
        "by": np.int64([7, -7, 1000, -3]),
        "text": np.array(["1", "01", "", "çà"], object),
    }
    for runner in models.written(models.frozen_of(path), folder / "out"):
        np.testing.assert_equal(runner(feed), models.run(path, feed))
    specs = dict.fromkeys("ab", specs["text"])
    path = models.save_function(folder / "two", lambda a, b: {"y": a == b}, **specs)
    with pytest.raises(Inapplicable, match="compares strings only with a fixed one"):
        models.write_onnx(models.frozen_of(path), folder)


def test_folders_may_be_named_like_patterns(models, tf, folder):
    weights, feed = tf.Variable(models.noise(70, 70)), {"x": models.noise(2, 70)}
    path = models.save_function(
        folder / "in", lambda x: {"y": x @ weights}, weights, x=([None, 70],)
    )
    expected = models.run(path, feed)
    (output := folder / "out[1]").mkdir()
    models.write_saved_model(models.frozen_of(path.rename(folder / "run[1]")), output)
    result = models.run(output.rename(folder / "out"), feed)
    np.testing.assert_allclose(result["y"], expected["y"], 1e-5, 1e-5)


def test_a_default_is_fed_only_if_the_signature_names_it(models, tf, clean, folder):
    def build():
        x = tf.compat.v1.placeholder_with_default([1.0], [None])
        scale = tf.compat.v1.placeholder_with_default(2.0, [])
        return {"x": x}, {"y": x * scale, "same": x}

    frozen = clean(models.frozen_of(models.save_graph(folder / "defaults", build)))
    x = np.float32([3, 4])
    models.check(frozen, folder / "out", {"x": x}, {"y": 2 * x, "same": x})


def test_what_cannot_be_kept_is_refused(models, tf, folder):
    count = tf.Variable(0.0)

    def counting(x):
        count.assign_add(1.0)
        return {"y": x}

    path = models.save_function(folder / "counts", counting, count, x=([None],))
    with pytest.raises(Inapplicable, match=r"changes its own state.*AssignAddVariableOp"):
        models.frozen_of(path)
    graph = 'node {name: "x" op: "Placeholder" attr {key: "dtype" value {type: DT_FLOAT}}}'
    (folder / "custom.pbtxt").write_text(graph + 'node {name: "y" op: "Homemade" input: "x"}')
    with pytest.raises(Inapplicable, match=r"custom operators.*Homemade"):
        models.frozen_of(folder / "custom.pbtxt")
    path = models.save_function(
        folder / "hashes", lambda x: tf.strings.to_hash_bucket_fast(x, 3), x=([None], tf.string)
    )
    with pytest.raises(Inapplicable, match="no standard operator for StringToHashBucketFast"):
        models.write_onnx(models.frozen_of(path), folder)


def test_a_splice_is_built_in_each_runtime(models, tf, clean, folder, monkeypatch):
    from tensortune.optimize.targets.tensorflow.ir.editor import Editor
    from tensortune.optimize.targets.tensorflow.ir.frozen_graph import FusedSubgraph
    from tensortune.optimize.targets.tensorflow.saved_model import writer

    table, onnx = models.noise(3000, 2), models.onnx
    path = models.save_function(
        folder / "plain",
        lambda ids: {"y": tf.exp(tf.gather(table, ids + 1))},
        ids=([None], tf.int64),
    )

    def in_onnx(graph, sources):
        graph.initializer.append(onnx.numpy_helper.from_array(table, "table"))
        graph.node.append(onnx.helper.make_node("Gather", ["table", *sources], ["rows"]))
        return ["rows"]

    editor = Editor(models.frozen_of(path))
    (gather,) = (node for node in editor.nodes.values() if node.op == "GatherV2")
    result = editor.placeholder("spliced", tf.float32, [None, 2])
    editor.rewire({f"{gather.name}:0": result})
    editor.fused = FusedSubgraph(
        [gather.input[1]], [result], lambda ids: [tf.gather(writer.stored(table), *ids)], in_onnx
    )
    frozen, feed = clean(editor.finish()), {"ids": np.int64([5, 2998])}
    monkeypatch.setattr("tensortune.optimize.targets.onnx.graphs.LARGEST_FILE", 1000)
    models.check(frozen, folder / "out", feed, models.run(path, feed))
    assert not frozen.weights
    assert (folder / "out" / "model.onnx.data").stat().st_size >= table.nbytes
