"""One draw per example would become one per batch."""

import tensorflow as tf


def gain():
    return tf.random.uniform([], 0.5, 1.5)


def sometimes_flip(x):
    if tf.random.uniform([]) > 0.5:
        x = tf.image.flip_left_right(x)
    return x / 255


def sometimes_negate(x):
    return tf.cond(gain() > 1, lambda: -x, lambda: x)


def pipelines(values):
    yield tf.data.Dataset.from_tensor_slices(values).map(lambda x: x * gain(), 2).batch(8)  # expect: TT201 dismissed
    yield tf.data.Dataset.from_tensor_slices(values).map(sometimes_flip, 2).batch(8)  # expect: TT201 dismissed
    yield tf.data.Dataset.from_tensor_slices(values).map(sometimes_negate, 2).batch(8)  # expect: TT201 dismissed
    yield tf.data.Dataset.from_tensor_slices(values).map(lambda x: x + tf.random.normal([28, 28]), 2).batch(8)  # expect: TT201 dismissed
