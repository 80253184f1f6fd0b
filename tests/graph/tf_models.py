"""Export small real models, and record what TensorFlow says of them: tf_models.py FOLDER.

Each gets FOLDER/NAME (a SavedModel), NAME.pb (frozen) and NAME.json (the truth, at `BATCH` rows).
"""

import json
import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
import tf_keras
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

BATCH = 5
v1, fc, layers = tf.compat.v1, tf.feature_column, keras.layers


def cnn():
    image = keras.Input((33, 31, 3), name="image")
    x = layers.Normalization()(image)
    x = layers.Conv2D(8, 3, strides=2, name="stem")(layers.ZeroPadding2D(((0, 1), (2, 1)))(x))
    x = layers.ReLU(6)(layers.BatchNormalization()(x))
    x = layers.DepthwiseConv2D(3, padding="same", depth_multiplier=2)(x)
    x = layers.Conv2D(16, 3, padding="same", dilation_rate=2, groups=1, activation="swish")(x) + x
    x = layers.SeparableConv2D(8, 3, dilation_rate=2)(layers.MaxPooling2D(3, 1, "same")(x))
    x = layers.Conv2DTranspose(4, 3, strides=2, name="up")(layers.AveragePooling2D(2)(x))
    x = layers.UpSampling2D(interpolation="bilinear")(layers.Cropping2D(1)(x))
    x = layers.Concatenate()([layers.Flatten()(x), layers.GlobalAveragePooling2D()(x)])
    return keras.Model(image, layers.Dense(10, "softmax", name="head")(layers.Dropout(0.5)(x)))


def transformer():
    ids = keras.Input((12,), dtype="int32", name="ids")
    x = layers.Embedding(50, 16, mask_zero=True)(ids)
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 8)(x, x, use_causal_mask=True))
    x = layers.Dense(16)(layers.Dense(32, "gelu")(x))
    model = keras.Model(ids, layers.GlobalMaxPooling1D()(layers.Conv1D(4, 3)(x)))
    model.compile("adam", "mse", metrics=["mae"], run_eagerly=True)
    model.train_on_batch(np.ones((1, 12), "i4"), np.ones((1, 4)))
    return model


def recurrent():
    steps = keras.Input((7, 3), name="steps")
    x = layers.Bidirectional(layers.LSTM(4, return_sequences=True))(steps)
    return keras.Model(steps, layers.Dense(2)(layers.GRU(6)(x)))


def old_recurrent():
    """TensorFlow does not inline its calls."""
    steps = tf_keras.Input((7, 3), name="steps")
    return tf_keras.Model(steps, tf_keras.layers.Bidirectional(tf_keras.layers.GRU(4))(steps))


def columns():
    hashed = fc.categorical_column_with_hash_bucket("user", 40, dtype=tf.int64)
    plain = fc.categorical_column_with_identity("item", 9)
    price = fc.numeric_column("price")
    embedded = [fc.embedding_column(hashed, 8), fc.embedding_column(plain, 4, combiner="sum")]
    return [price, fc.bucketized_column(price, [0, 1]), fc.indicator_column(plain), *embedded]


def recommender():
    inputs = {name: tf_keras.Input((3,), name=name, dtype="int64") for name in ("user", "item")}
    inputs["price"] = tf_keras.Input((1,), name="price")
    x = tf_keras.layers.Dense(6, "relu")(tf_keras.layers.DenseFeatures(columns())(inputs))
    x = tf_keras.layers.Dense(1)(tf_keras.layers.BatchNormalization()(x))
    model = tf_keras.Model(inputs, x)
    model.compile("adam", "mse", ["mae"])
    model.optimizer.build(model.trainable_variables)
    return model


def flow(x, weights):
    """A branch within a loop within a branch, and a tensor that grows in a loop."""

    def step(i, h, rows):
        h = tf.cond(i % 2 > 0, lambda: tf.tanh(h @ weights), lambda: h + 1.0)
        return i + 1, h, tf.concat([rows, h], 0)

    def loop():
        free = tf.TensorShape([]), x.shape, tf.TensorShape([None, 4])
        return tf.while_loop(lambda i, *_: i < 3, step, (0, x, x), free)[1:]

    h, rows = tf.cond(tf.reduce_sum(x * x) >= 0, loop, lambda: (x, -x))
    chosen = tf.switch_case(tf.size(h) % 3, [lambda: h, lambda: h * 2, lambda: h * 3])
    return {"chosen": tf.identity(chosen, "chosen"), "rows": tf.identity(rows, "rows")}


def assorted(x):
    ids = tf.argsort(x[:, :, 0])
    square = tf.matmul(x, x, transpose_a=True)
    results = [
        *(x[..., None, 1:], x[-1, ::-2], x[:, 1:-1:2, -1], x[None, :100, ..., 0], x[:, 5:2]),
        *(*tf.split(x, [1, -1, 2], 1), *tf.split(x, 2, -1), *tf.unstack(x, axis=2)),
        *(tf.gather(x, ids, batch_dims=1), tf.gather(x, [[0, 1]], axis=-1), tf.argmax(x, -2)),
        *(tf.gather_nd(x, [[0, 1]]), tf.one_hot(ids, 7, axis=1), tf.tile(x, [2, 1, 3])),
        *(tf.einsum("...ij,...jk->...ki", x, square), tf.tensordot(x, x, [[1], [1]])),
        *(tf.range(tf.shape(x)[0], -4, -2), tf.fill(tf.shape(x)[::-1] // 2 + 1, 1.0)),
        *(tf.slice(x, [1, 2, 0], [-1, 2, -1]), tf.stack([x, x], -1), tf.cumsum(x, 1)),
        *(tf.broadcast_to(x[:1], tf.shape(x)), tf.squeeze(x[:, :1, :1], 1), tf.repeat(x, 2, 1)),
        *(tf.nn.space_to_depth(x[..., None], 2), tf.nn.depth_to_space(x[:, None], 2)),
        *(tf.boolean_mask(x, x[:, 0, 0] > 0), tf.where(x > 0, x, 0.0), tf.math.top_k(x, 2)[1]),
        *(tf.reduce_max(x, [0, -1], keepdims=True), tf.reshape(x, [-1, tf.size(x) // 4])),
        tf.math.unsorted_segment_sum(x, ids[:, 0], 9),
        tf.nn.conv3d(x[:, None, ..., None], tf.ones([1, 2, 3, 1, 2]), [1, 1, 2, 1, 1], "VALID"),
        tf.nn.conv2d(x[..., None], tf.ones([2, 2, 1, 3]), 2, [[0, 0], [1, 2], [0, 3], [0, 0]]),
    ]
    return {f"y{n}": each for n, each in enumerate(results)}


def module(function, shape):
    root = tf.Module()
    root.weights = tf.Variable(tf.eye(4))
    traced = tf.function(input_signature=[tf.TensorSpec(shape)], autograph=False)
    root.serve = traced(lambda x: function(x, root.weights))
    return root


def real_shapes(graph, feeds, session):
    """Fetch every tensor that can be: no handle, and nothing on one side of a switch."""
    switched = set()
    for op in graph.get_operations():
        givers = [*(tensor.op for tensor in op.inputs), *op.control_inputs]
        if "Switch" in op.type or (op.type != "Merge" and switched.intersection(givers)):
            switched.add(op)
    tensors = [
        tensor
        for op in graph.get_operations()
        for tensor in op.outputs
        if op not in switched and tensor.dtype not in (tf.resource, tf.variant)
    ]
    values = session.run(tensors, feeds)
    return {t.name: [t.dtype.name, np.shape(v)] for t, v in zip(tensors, values, strict=True)}


def feed(tensor):
    values = np.random.default_rng(0).uniform(-1.9, 8, [BATCH, *tensor.shape[1:]])
    return np.abs(values).astype("i4") if tensor.dtype == tf.int32 else values


def count(graph_def):
    return len(graph_def.node) + sum(len(each.node_def) for each in graph_def.library.function)


def export(folder, name, save, parameters):
    save(str(folder / name))
    loaded = tf.saved_model.load(str(folder / name))
    signature = loaded.signatures["serving_default"]
    frozen = convert_variables_to_constants_v2(signature, lower_control_flow=False)
    graph_def = frozen.graph.as_graph_def()
    (folder / f"{name}.pb").write_bytes(graph_def.SerializeToString())
    with v1.Session(graph=tf.Graph()) as session:
        tf.import_graph_def(graph_def, name="")
        shapes = real_shapes(session.graph, {t.name: feed(t) for t in frozen.inputs}, session)
    truth = {"shapes": shapes, "parameters": parameters, "nodes": count(graph_def)}
    (folder / f"{name}.json").write_text(json.dumps(truth))


def export_examples(folder):
    """An Estimator's export, with its training nodes and one branch that nothing uses."""
    with tf.Graph().as_default() as graph, v1.Session() as session:
        examples = v1.placeholder(tf.string, [None], name="examples")
        features = tf.io.parse_example(examples, fc.make_parse_example_spec(columns()))
        x = v1.feature_column.input_layer(features, columns())
        logit = x @ v1.get_variable("kernel", [x.shape[1], 1], use_resource=False)
        score = tf.sigmoid(logit, "score")
        row = tf.train.Example()
        row.features.feature["price"].float_list.value.append(1)
        row.features.feature["user"].int64_list.value.extend([1, 2])
        served = graph.as_graph_def()
        tf.exp(tf.square(logit, "unused_square"), "unused_exp")
        loss = tf.reduce_mean((score - v1.placeholder(tf.float32, [None, 1], "labels")) ** 2)
        v1.train.AdamOptimizer().minimize(loss, v1.train.create_global_step())
        session.run(v1.global_variables_initializer())
        v1.saved_model.simple_save(session, str(folder / "examples"), {"x": examples}, {"p": score})
        frozen = v1.graph_util.convert_variables_to_constants(session, served, ["score"])
        parameters = sum(each.shape.num_elements() for each in v1.trainable_variables())
        nodes = len(graph.as_graph_def().node)
    (folder / "examples.pb").write_bytes(frozen.SerializeToString())
    with v1.Session(graph=tf.Graph()) as session:
        tf.import_graph_def(frozen, name="")
        feeds = {"examples:0": [row.SerializeToString()] * BATCH}
        shapes = real_shapes(session.graph, feeds, session)
    truth = {"shapes": shapes, "parameters": parameters, "nodes": nodes}
    (folder / "examples.json").write_text(json.dumps(truth))


def export_frames(folder):
    v1.disable_control_flow_v2()
    with tf.Graph().as_default() as graph:
        flow(v1.placeholder(tf.float32, [None, 4], "x"), tf.constant(np.eye(4, dtype="f4")))
    (folder / "frames.pb").write_bytes(graph.as_graph_def().SerializeToString())
    v1.enable_control_flow_v2()


def main(folder):
    for build in (cnn, transformer, recurrent):
        model = build()
        export(folder, build.__name__, model.export, model.count_params())
    for build in (old_recurrent, recommender):
        model = build()
        export(folder, build.__name__, model.save, model.count_params())
    roots = {
        "flow": module(flow, [None, 4]),
        "assorted": module(lambda x, weights: assorted(x @ weights), [None, 6, 4]),
    }
    for name, root in roots.items():
        export(folder, name, lambda path, root=root: tf.saved_model.save(root, path), 16)
    lowered = convert_variables_to_constants_v2(roots["flow"].serve.get_concrete_function())
    (folder / "lowered.pb").write_bytes(lowered.graph.as_graph_def().SerializeToString())
    export_examples(folder)
    export_frames(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
