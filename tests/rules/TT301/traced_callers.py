"""A creation below compiled code, or in a dataset's function, happens only while tracing."""

import tensorflow as tf


def square(x):
    return x * x


def helper(x):
    return tf.function(square)(x)  # expect: TT301 dismissed


def mapped(x):
    return tf.function(square)(x)


def plain(x):
    return helper(x)


step = tf.function(plain)
for batch in tf.data.Dataset.range(100).map(mapped):
    step(batch)
