"""One of the functions that may be chosen cannot take a batch."""

import tensorflow as tf


def scale(x):
    return x / 255


def flatten(x):
    return tf.reshape(x, [-1])


def prepare(x, flat):
    x = scale(x)
    if flat:
        x = flatten(x)
    return x


def pipelines(values, flat, custom):
    yield tf.data.Dataset.from_tensor_slices(values).map(flatten if flat else scale).batch(8)  # expect: TT201 dismissed
    yield tf.data.Dataset.from_tensor_slices(values).map(lambda x: prepare(x, flat)).batch(8)  # expect: TT201 dismissed
    yield tf.data.Dataset.from_tensor_slices(values).map(custom or scale).batch(8)  # expect: TT201 dismissed
