"""The caller is compiled only under a flag."""

import tensorflow as tf


def outer(x):
    return tf.function(lambda y: y * 2)(x)  # expect: TT301 note


def train(compiled):
    step = tf.function(outer) if compiled else outer
    for _ in range(100):
        step(tf.ones([2]))
