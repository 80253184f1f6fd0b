#!/usr/bin/env python3
"""Export a click-prediction Wide & Deep model with random weights: wide_deep.py FOLDER.

Writes FOLDER/keras (tensors in) and FOLDER/examples (serialised tf.Example in, as an
Estimator exported it). Inputs named req_* are equal for all items of one request.
Needs tensorflow and tf-keras.
"""

import os
import sys

os.environ["TF_USE_LEGACY_KERAS"] = "1"

import numpy as np
import tensorflow as tf
import tf_keras as keras

# kind, buckets, embedding size (0 for an indicator column), ids per row (-1 pads)
REQUEST = [
    ("hash", 100000, 64, 1),
    ("hash", 10000, 32, 1),
    ("hash", 4000, 32, 1),
    ("hash", 1000, 16, 1),
    ("hash", 2500, 32, 1),
    ("hash", 300, 16, 1),
    ("id", 2000, 32, 1),
    ("id", 4, 0, 1),
    ("id", 7, 0, 1),
    ("id", 6, 0, 1),
    ("hash", 100, 16, 3),
    ("hash", 350, 32, 3),
    ("hash", 10000, 64, 6),
]
ITEM = [
    ("hash", 100000, 64, 1),
    ("hash", 100000, 64, 1),
    ("hash", 2500, 32, 1),
    ("hash", 1000, 16, 1),
    ("hash", 4000, 32, 1),
    ("id", 5000, 32, 1),
    ("id", 300, 16, 1),
    ("id", 3, 0, 1),
    ("id", 12, 0, 1),
    ("id", 8, 0, 1),
    ("id", 100, 16, 3),
    ("hash", 350, 32, 3),
    ("hash", 10000, 64, 6),
]
CATEGORICAL = {f"req_c{n:02}": row for n, row in enumerate(REQUEST)}
CATEGORICAL |= {f"item_c{n:02}": row for n, row in enumerate(ITEM)}
NUMERIC = [f"req_n{n}" for n in range(6)] + [f"item_n{n}" for n in range(7)]
HIDDEN = (1024, 512, 256)
fc = tf.feature_column


def request(items: int, seed: int = 0) -> dict[str, np.ndarray]:
    """One request: req_* inputs have one row, item_* inputs one row per item."""
    random = np.random.default_rng(seed)
    rows = {"req": 1, "item": items}
    feed = {n: random.normal(size=(rows[n.split("_")[0]], 1)).astype("f4") for n in NUMERIC}
    for name, (kind, buckets, _, width) in CATEGORICAL.items():
        shape = (rows[name.split("_")[0]], width)
        ids = random.integers(0, buckets if kind == "id" else 10**7, shape)
        feed[name] = np.where(random.random(shape) < (0.3 if width > 1 else 0.05), -1, ids)
    return feed


def embed(column, size: int, combiner: str):
    start = tf.compat.v1.truncated_normal_initializer(stddev=0.3)
    return fc.embedding_column(column, size, combiner=combiner, initializer=start)


def columns() -> tuple[list, list, list]:
    numeric = [fc.numeric_column(name) for name in NUMERIC]
    categorical, deep = [], list(numeric)
    for name, (kind, buckets, size, _) in CATEGORICAL.items():
        if kind == "id":
            column = fc.categorical_column_with_identity(name, buckets)
        else:
            column = fc.categorical_column_with_hash_bucket(name, buckets, dtype=tf.int64)
        categorical.append(column)
        deep.append(embed(column, size, "mean") if size else fc.indicator_column(column))
    return numeric, categorical, deep


def export_keras(folder: str) -> None:
    numeric, categorical, deep = columns()
    inputs = {name: keras.Input((1,), name=name) for name in NUMERIC}
    for name, (*_, width) in CATEGORICAL.items():
        inputs[name] = keras.Input((width,), name=name, dtype="int64")
    hidden = keras.layers.DenseFeatures(deep)(inputs)
    for units in HIDDEN:
        hidden = keras.layers.Dense(units, "relu", bias_initializer="random_normal")(hidden)
    weights = keras.layers.DenseFeatures([embed(c, 1, "sum") for c in categorical])(inputs)
    wide = tf.reduce_sum(weights, 1, keepdims=True)
    wide += keras.layers.Dense(1)(keras.layers.DenseFeatures(numeric)(inputs))
    score = keras.layers.Activation("sigmoid", name="p")(keras.layers.Dense(1)(hidden) + wide)
    keras.Model(inputs, score).save(folder)


def export_examples(folder: str) -> None:
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        numeric, categorical, deep = columns()
        examples = v1.placeholder(tf.string, [None], name="examples")
        features = tf.io.parse_example(examples, fc.make_parse_example_spec(deep))
        hidden = v1.feature_column.input_layer(features, deep)
        for n, units in enumerate((*HIDDEN, 1)):
            kernel = v1.get_variable(f"kernel{n}", [hidden.shape[1], units])
            hidden = hidden @ kernel + v1.get_variable(f"bias{n}", [units])
            hidden = tf.nn.relu(hidden) if units > 1 else hidden
        score = tf.sigmoid(hidden + v1.feature_column.linear_model(features, categorical + numeric))
        session.run(v1.global_variables_initializer())
        for weight in v1.global_variables("linear_model"):  # they start at zero
            session.run(weight.assign(tf.random.normal(weight.shape, stddev=0.1)))
        v1.saved_model.simple_save(session, folder, {"examples": examples}, {"p": score})


if __name__ == "__main__":
    keras.utils.set_random_seed(0)
    export_keras(os.path.join(sys.argv[1], "keras"))
    export_examples(os.path.join(sys.argv[1], "examples"))
