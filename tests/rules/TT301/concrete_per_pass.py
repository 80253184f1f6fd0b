"""Asking for a concrete function traces it, as a call does."""

import tensorflow as tf


def square(x):
    return x * x


for _ in range(100):
    concrete = tf.function(square).get_concrete_function(tf.TensorSpec([2]))  # expect: TT301
    concrete(tf.ones([2]))
