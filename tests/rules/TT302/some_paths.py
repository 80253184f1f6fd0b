"""Compilation or the Python type depends on a flag."""

import tensorflow as tf


def body(n): ...


always = tf.function(body)


def train(eager, convert):
    step = body if eager else tf.function(body)
    for n in range(100):
        step(n)  # expect: TT302 note
        always(tf.constant(n) if convert else n)  # expect: TT302 note
