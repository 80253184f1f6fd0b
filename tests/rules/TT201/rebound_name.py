"""The pipeline's name goes on to another dataset before the batch."""

import tensorflow as tf


def load(values, small):
    rows = tf.data.Dataset.from_tensor_slices(values).map(lambda x: x / 255)
    rows = tf.data.Dataset.from_tensor_slices(list(rows.as_numpy_iterator()))
    return rows.batch(8)


def splits(values):
    parts = {"train": tf.data.Dataset.from_tensor_slices(values), "test": tf.data.Dataset.from_tensor_slices(values).map(lambda x: x / 255)}
    return parts["train"].batch(8), parts["test"]
