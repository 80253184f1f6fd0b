"""Taking a request as one row, and examples as tensors, keeps a model's answers."""

import numpy as np
import pytest

from tensortune.core.errors import UsageError

pytestmark = pytest.mark.framework


@pytest.fixture(scope="module")
def models():
    import frozen_models

    return frozen_models


@pytest.fixture(scope="module")
def passes(models):
    from tensortune.optimize.targets.tensorflow import pipeline

    return pipeline


def repeated(feed, items):
    return {name: np.repeat(v, items, 0) if len(v) == 1 else v for name, v in feed.items()}


def shapes(frozen, op):
    from tensortune.optimize.targets.tensorflow.ir.frozen_graph import output_shape

    return [output_shape(node) for node in frozen.graph.node if node.op == op]


@pytest.mark.parametrize("library", ["keras", "tf_keras"])
def test_the_users_tower_runs_once(models, passes, folder, library):
    path = models.save_keras(folder / "towers", models.two_towers(models.KERASES[library]))
    frozen, names = models.frozen_of(path), ["user", "history", "age"]
    once = passes.clean(passes.take_one_row(frozen, names))
    assert sorted(shapes(once, "MatMul"), key=str) == [(1, 5), (1, 8), (None, 1), (None, 5)]
    assert shapes(once, "Tile") == [(None, 8)]
    feed = {"user": np.int32([[7]]), "history": np.int32([[1, 2999, 3, 0]])}
    feed |= {"age": np.float32([[0.5]]), "item": np.int32([[4], [5], [6]])}
    models.check(once, folder / "out", feed, models.run(path, repeated(feed, 3)))
    assert passes.take_one_row(frozen, []) is frozen
    with pytest.raises(UsageError, match="every input"):
        passes.take_one_row(frozen, [*names, "item"])


def keeping_rows(tf, u, weights):
    return [
        *(u[:, 1:, ::-1], u[..., 0], u[:, None], tf.transpose(u, [0, 2, 1]), tf.tile(u, [1, 2, 1])),
        *(tf.reshape(u, [tf.shape(u)[0], 12]), tf.squeeze(u[:, :1], 1), tf.stack([u, -u], -1)),
        *(tf.unstack(u, axis=1)[2], tf.split(u, 2, 2)[1], tf.split(u, [1, 2], -2)[1]),
        *(
            tf.reduce_sum(u, [1, -1]),
            tf.cumsum(u, 1),
            tf.nn.softmax(u),
            tf.gather(u, [2, 0], axis=1),
        ),
        *(tf.one_hot(tf.argmax(u, 1), 3), tf.pad(u, [[0, 0], [1, 0], [0, 2]]), u @ weights),
        *(
            tf.einsum("bij,jk->bik", u, weights),
            tf.where(u > 0, u, weights[:3]),
            u * weights[None, :3],
        ),
        *(tf.matmul(u, u, transpose_b=True), tf.gather(u, tf.argmax(u, 1), batch_dims=1)),
    ]


def mixing_rows(tf, u, v):
    m, n = u[:, 0], v[:, 0]
    return [
        *(u[1:], u[0], u[None], u[::2], tf.transpose(u, [1, 0, 2]), tf.tile(u, [2, 1, 1])),
        *(tf.reshape(u, [-1, 4]), tf.stack([u, v]), tf.concat([u, v], 0), tf.concat([u, u], -3)),
        *(tf.reduce_sum(u, [0, 1]), tf.reduce_sum(u, -3), tf.cumsum(u), tf.nn.softmax(m[:, 0])),
        *(tf.pad(u, [[1, 0], [0, 0], [0, 0]]), tf.gather(u, [1, 1]), tf.expand_dims(u, -4)),
        *(tf.matmul(m, n, transpose_a=True), tf.matmul(m, m, transpose_b=True), m[:, 0] * n[:, :1]),
        *(
            tf.einsum("bi,ci->bc", m, m),
            tf.einsum("bi,bi->i", m, n),
            u + v[:1],
            u + tf.reduce_max(v, 0),
        ),
        *(tf.shape(u), tf.size(u), tf.shape(m, tf.int64), tf.add_n([u, v, -u * u, v * v])),
        *(tf.matmul(u, v, transpose_b=True), tf.where(u > 0, v, u), tf.concat([u, v], 2), u),
    ]


def test_only_what_keeps_rows_apart_runs_once(models, passes, folder):
    tf, weights = models.tf, models.noise(4, 5)[:, :4]

    def serve(u, v):
        kept = {f"kept{n}": each for n, each in enumerate(keeping_rows(tf, u, weights))}
        return kept | {f"mixed{n}": each for n, each in enumerate(mixing_rows(tf, u, v))}

    path = models.save_function(folder / "all", serve, u=([None, 3, 4],), v=([None, 3, 4],))
    frozen = models.frozen_of(path)
    one_row = passes.levels(frozen, ["u"]).one_row
    assert [
        n for n, tensor in frozen.outputs.items() if "kept" in n and tensor not in one_row
    ] == []
    once = passes.clean(passes.take_one_row(frozen, ["u"]))
    for items in (3, 4):
        feed = {"u": models.noise(1, 3, 4), "v": models.noise(items, 3, 4)}
        expected = models.run(path, repeated(feed, items))
        models.check(once, folder / str(items), feed, expected, with_onnx=items == 3)


@pytest.mark.parametrize("names", [[], ["u"]])
def test_columns_are_not_put_in_order_for_a_product_or_a_sum(models, passes, folder, names):
    tf, weights = models.tf, models.noise(3, 9)

    def serve(u, v):
        ordered = tf.gather(tf.concat([u, v], 1), [4, 0, 3, 5, 1, 2, 6], axis=1)
        x = tf.concat([ordered, u[:, :2]], -1)
        y = tf.nn.relu(tf.matmul(x, weights, transpose_b=True) + models.noise(3))
        return {"y": y, "total": tf.reduce_sum(x, 1)}

    path = models.save_function(folder / "joined", serve, u=([None, 3],), v=([None, 4],))
    frozen = passes.clean(passes.take_one_row(models.frozen_of(path), names))
    assert not {"GatherV2", "Tile"} & set(models.ops(frozen))
    feed = {"u": models.noise(1, 3), "v": models.noise(5, 4)}
    expected = models.run(path, repeated(feed, 5))
    models.check(frozen, folder / "out", feed if names else repeated(feed, 5), expected)


def test_a_product_is_split_behind_a_batch_norm_and_with_its_kernel_in_parts(
    models, passes, folder
):
    tf = models.tf
    halves = [tf.Variable(models.noise(rows, 3)) for rows in (3, 4)]
    mean, variance = tf.Variable(models.noise(7) + 1e6), tf.Variable(models.noise(1, 7) ** 2)

    def serve(u, v):
        x = 2 - (tf.concat([u, v, u[:, :1]], 1) - mean) / 3
        x = tf.nn.batch_normalization(x, 0.5, variance, 1.0, None, 0.1)
        return {"y": x @ tf.concat(halves, 0)}

    specs = {"u": ([None, 2],), "v": ([None, 4],)}
    path = models.save_function(folder / "normed", serve, [halves, mean, variance], **specs)
    frozen = passes.clean(passes.take_one_row(models.frozen_of(path), ["u"]))
    assert sorted(shapes(frozen, "MatMul"), key=str) == [(1, 3), (None, 3)]
    feed = {"u": models.noise(1, 2) + 1e6, "v": models.noise(5, 4) + 1e6}
    models.check(frozen, folder / "out", feed, models.run(path, repeated(feed, 5)))


@pytest.fixture(scope="module")
def parsing(models, tmp_path_factory):
    path = models.save_graph(tmp_path_factory.mktemp("parsing") / "model", models.parsing)
    shared = {"words": [b"b", b"zz"], "city": [b"Oslo"], "age": [0.5]}
    own = {"item": [3, 8], "place": [1.0, 2.0]}, {"place": [0.0, 4.0]}
    feed = {"examples": np.array([models.example(**shared, **each) for each in own], object)}
    return models.frozen_of(path), feed, models.run(path, feed)


def test_examples_keep_their_rows(models, passes, parsing, folder):
    frozen, feed, expected = parsing
    names = ["words", "city", "age"]
    found = passes.levels(frozen, names)
    columns = passes.match_columns(frozen).columns.values()
    ids = [each.ids for each in columns if hasattr(each, "ids")]
    equal = [{each.indices, each.values, each.shape} <= found.equal_rows for each in ids]
    assert (found.one_row, sorted(equal)) == (set(), [False, True, True])
    once = passes.clean(passes.take_one_row(frozen, names))
    assert models.ops(once).count("MatMul") == 2
    models.check(once, folder / "out", feed, expected, with_onnx=False)


@pytest.mark.parametrize("names", [[], ["words", "city", "age"]])
def test_examples_are_unpacked(models, passes, parsing, folder, names):
    frozen, _, expected = parsing
    feed = {"words": np.array([[b"b", b"zz", b""]], object), "city": np.array([[b"Oslo"]], object)}
    feed |= {"age": np.float32([[0.5]]), "place": np.float32([[1, 2], [0, 4]])}
    feed["item"] = np.int64([[3, 8], [-1, -1]])
    unpacked = passes.unpack_examples(frozen)
    found = passes.levels(unpacked, names)
    columns = passes.match_columns(unpacked).columns.values()
    strings = [each.ids for each in columns if hasattr(getattr(each, "ids", None), "values")]
    equal = [{each.indices, each.values, each.shape} <= found.equal_rows for each in strings]
    assert equal == [bool(names)] * 2
    once = passes.clean(passes.take_one_row(unpacked, names))
    feed = feed if names else repeated(feed, 2)
    models.check(once, folder / "out", feed, expected, with_onnx=False)
    with pytest.raises(UsageError, match=r"parses no tf\.Example"):
        passes.unpack_examples(unpacked)


def test_ragged_and_padded_features_are_unpacked(models, passes, folder):
    tf = models.tf
    spec = {
        "ragged": tf.io.RaggedFeature(tf.int64),
        "padded": tf.io.FixedLenSequenceFeature([], tf.int64, True, default_value=7),
        "scalar": tf.io.FixedLenFeature([], tf.float32),
    }

    def serve(examples):
        features = tf.io.parse_example(examples, spec)
        ragged = features.pop("ragged")
        return {"values": ragged.values, "splits": ragged.row_splits, **features}

    path = models.save_function(folder / "lists", serve, examples=([None], tf.string))
    rows = (
        models.example(padded=[1], scalar=[2.0]),
        models.example(ragged=[4, 5], padded=[2, 3], scalar=[1.0]),
    )
    expected = models.run(path, {"examples": np.array(rows, object)})
    feed = {"ragged": np.int64([[-1, -1], [4, 5]]), "padded": np.int64([[1, -1], [2, 3]])}
    feed["scalar"] = np.float32([2, 1])
    frozen = passes.clean(passes.unpack_examples(models.frozen_of(path)))
    assert any("counts as padding" in note for note in frozen.notes)
    models.check(frozen, folder / "out", feed, expected, with_onnx=False)
