"""Code that cannot be seen is not assumed to work on batches."""

import tensorflow as tf
from vendor import augment


def pipelines(transform):
    yield tf.data.Dataset.range(100).map(transform).batch(8)  # expect: TT201 dismissed
    yield tf.data.Dataset.range(100).map(lambda x: augment(x) / 255).batch(8)  # expect: TT201 dismissed
    yield tf.data.Dataset.range(100).map(lambda x: tf.numpy_function(abs, [x], tf.int64)).batch(8)  # expect: TT201 dismissed
    yield tf.data.Dataset.range(100).map(lambda x: tf.py_function(lambda y: y * 2, [x], tf.int64)).batch(8)  # expect: TT201 dismissed
