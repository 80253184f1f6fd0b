"""`compat.v1` exists in TensorFlow 2, so it shows no old release."""

import tensorflow.compat.v1 as tf


def load(path):
    return tf.image.decode_png(tf.read_file(path))


pictures = tf.data.Dataset.list_files("*.png").map(load)  # expect: TT202 note
