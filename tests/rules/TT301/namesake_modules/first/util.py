"""Compiles on each call, but its own script calls it once."""

import tensorflow as tf


def score(x):
    return tf.function(lambda y: y * 2)(x)
