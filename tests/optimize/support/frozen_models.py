"""Small real models for the passes over a frozen graph, and ways to run them and their results."""

import keras
import numpy as np
import onnx
import onnxruntime
import tensorflow as tf
import tf_keras
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from tensortune.graph.inputs import InputOptions
from tensortune.optimize.model_files import open_artifact
from tensortune.optimize.targets.tensorflow.ir.loader import load
from tensortune.optimize.targets.tensorflow.saved_model.writer import write_saved_model
from tensortune.optimize.targets.tensorflow.to_onnx.converter import write_onnx

v1, fc = tf.compat.v1, tf.feature_column
KERASES = {"keras": keras, "tf_keras": tf_keras}


def noise(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype("f4")


def frozen_of(path):
    return load(open_artifact(path, InputOptions()))


def ops(frozen):
    return [node.op for node in frozen.graph.node]


def run(path, feed):
    model = tf.saved_model.load(str(path))
    results = model.signatures["serving_default"](**{k: tf.constant(v) for k, v in feed.items()})
    return {name: value.numpy() for name, value in results.items()}


def run_in_session(path, feed):
    with tf.Graph().as_default(), v1.Session() as session:
        signature = v1.saved_model.load(session, ["serve"], str(path)).signature_def[
            "serving_default"
        ]
        feeds = {signature.inputs[name].name: value for name, value in feed.items()}
        return session.run({name: each.name for name, each in signature.outputs.items()}, feeds)


def run_onnx(path, feed):
    onnx.checker.check_model(path / "model.onnx")
    session = onnxruntime.InferenceSession(path / "model.onnx")
    names = [each.name for each in session.get_outputs()]
    return dict(zip(names, session.run(names, feed), strict=True))


def written(frozen, folder, with_onnx=True):
    """Return a function for each way to run the result."""
    folder.mkdir()
    write_saved_model(frozen, folder)
    if with_onnx:
        write_onnx(frozen, folder)
    runners = run, run_in_session, *[run_onnx] * with_onnx
    return [lambda feed, runner=runner: runner(folder, feed) for runner in runners]


def check(frozen, folder, feed, expected, with_onnx=True):
    for runner in written(frozen, folder, with_onnx):
        results = runner(feed)
        assert results.keys() == expected.keys()
        for name, value in expected.items():
            assert results[name].shape == value.shape, name
            np.testing.assert_allclose(results[name], value, 1e-4, 1e-5, err_msg=name)


def save_function(path, function, state=None, **specs):
    root = tf.Module()
    root.state = state
    named = {name: tf.TensorSpec(*spec, name=name) for name, spec in specs.items()}
    signature = tf.function(function, autograph=False).get_concrete_function(**named)
    tf.saved_model.save(root, str(path), signature)
    return path


def save_graph(path, build):
    """`build` returns the inputs and the outputs."""
    with tf.Graph().as_default(), v1.Session() as session:
        v1.set_random_seed(0)
        inputs, outputs = build()
        session.run(v1.global_variables_initializer())
        filling = v1.tables_initializer()
        v1.saved_model.simple_save(session, str(path), inputs, outputs, filling)
    return path


def save_keras(path, model):
    random = np.random.default_rng(0)
    for weight in model.weights:
        values = random.uniform(-0.5, 0.5, weight.shape) + ("variance" in weight.name)
        weight.assign(values.astype("f4"))
    if isinstance(model, keras.Model):
        model.export(str(path), verbose=False)
    else:
        model.save(str(path))
    return path


def freeze(path):
    model = tf.saved_model.load(str(path))
    function = convert_variables_to_constants_v2(model.signatures["serving_default"])
    path.with_suffix(".pb").write_bytes(function.graph.as_graph_def().SerializeToString())
    return path.with_suffix(".pb")


def cnn(library):
    layers, image = library.layers, library.Input((9, 9, 3), name="image")
    x = layers.ReLU()(layers.BatchNormalization()(layers.Conv2D(6, 3)(image)))
    x = layers.BatchNormalization()(
        layers.DepthwiseConv2D(3, depth_multiplier=2, use_bias=False)(x)
    )
    shared = layers.Conv2D(12, 1)(x)
    x = layers.Flatten()(layers.BatchNormalization()(shared) + shared)
    return library.Model(image, layers.BatchNormalization()(layers.Dense(70, name="head")(x)))


def recurrent(library):
    steps = library.Input((5, 3), name="steps")
    return library.Model(steps, library.layers.LSTM(4)(steps))


def two_towers(library):
    layers = library.layers
    widths = {"user": 1, "history": 4, "item": 1}
    inputs = {name: library.Input((n,), dtype="int32", name=name) for name, n in widths.items()}
    inputs["age"] = library.Input((1,), name="age")
    user, history, item = (layers.Embedding(3000, 8)(inputs[name]) for name in widths)
    parts = [layers.Flatten()(user), layers.GlobalAveragePooling1D()(history), inputs["age"]]
    tower = layers.Dense(8, "relu")(layers.Concatenate()(parts))
    item = layers.Flatten()(item)
    joined = layers.Concatenate()([tower, item, inputs["age"], layers.Multiply()([tower, item])])
    score = layers.Dense(1)(layers.Dense(5, "relu")(joined))
    return library.Model(inputs, {"score": score, "tower": tower})


def example(**features):
    row = tf.train.Example()
    for name, values in features.items():
        kind = {int: "int64_list", float: "float_list", bytes: "bytes_list"}[type(values[0])]
        getattr(row.features.feature[name], kind).value.extend(values)
    return row.SerializeToString()


def parsing():
    """An Estimator's export, with strings and a partitioned table."""
    examples = v1.placeholder(tf.string, [None])
    words = fc.categorical_column_with_vocabulary_list("words", ["a", "b"], num_oov_buckets=2)
    columns = [
        fc.embedding_column(words, 3),
        fc.embedding_column(fc.categorical_column_with_hash_bucket("city", 9), 3),
        fc.embedding_column(fc.categorical_column_with_identity("item", 9), 2),
        fc.numeric_column("age"),
        fc.numeric_column("place", (2,)),
    ]
    features = tf.io.parse_example(examples, fc.make_parse_example_spec(columns))
    with v1.variable_scope("", partitioner=v1.fixed_size_partitioner(2)):
        x = v1.feature_column.input_layer(features, columns)
    score = x @ v1.get_variable("kernel", [x.shape[1], 2])
    return {"examples": examples}, {"score": score, "ones": tf.ones(tf.shape(examples))}
