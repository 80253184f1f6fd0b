"""A signature that changes with the pass needs a function per pass."""

import tensorflow as tf


def square(x):
    return x * x


for size in range(1, 100):
    step = tf.function(square, input_signature=[tf.TensorSpec([size])])  # expect: TT301 note
    step(tf.ones([size]))
