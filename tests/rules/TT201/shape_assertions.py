"""A statement that fixes the element's shape fails on a batch, though its result is unused."""

import tensorflow as tf


def with_set_shape(x):
    x.set_shape([28, 28])
    return x / 255


def with_assertion(x):
    tf.debugging.assert_rank(x, 2)
    return x / 255


def with_assert(x):
    assert x.shape == (28, 28)
    return x / 255


def pipelines(values):
    yield tf.data.Dataset.from_tensor_slices(values).map(with_set_shape).batch(8)  # expect: TT201 dismissed
    yield tf.data.Dataset.from_tensor_slices(values).map(with_assertion).batch(8)  # expect: TT201 dismissed
    yield tf.data.Dataset.from_tensor_slices(values).map(with_assert).batch(8)  # expect: TT201 dismissed
