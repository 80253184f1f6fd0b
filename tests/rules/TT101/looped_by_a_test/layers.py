"""Only a unit test repeats this builder; the shipped program does not."""
import tensorflow.compat.v1 as tf


def normalise(x):
    return tf.nn.l2_normalize(x)  # expect: TT101 dismissed
