"""Eager `map_fn` calls its function per element; a traced one calls it once."""

import functools
import tensorflow as tf


def eager_row(scale, row):
    return tf.function(lambda x: x * 2)(row) * scale  # expect: TT301


def traced_row(row):
    return tf.function(lambda x: x * 2)(row)


@tf.function
def traced(rows):
    return tf.map_fn(traced_row, rows)


rows = tf.ones([100, 2])
tf.map_fn(functools.partial(eager_row, 2.0), rows)
tf.vectorized_map(traced_row, rows)
traced(rows)
