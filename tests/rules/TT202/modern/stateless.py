"""Since 2.5 TensorFlow parallelises these itself; Python's randomness is fixed while tracing."""

import random
import numpy as np
import tensorflow as tf


def read(path):
    return tf.io.decode_png(tf.io.read_file(path))


def checked(path):
    tf.debugging.assert_rank(path, 0)
    print("tracing")
    return read(path)


files = tf.data.Dataset.list_files("*.png")
plain = files.map(read)  # expect: TT202 dismissed
asserted = files.map(checked)  # expect: TT202 dismissed
seeded = files.map(lambda path: tf.image.stateless_random_flip_left_right(read(path), [1, 2]))  # expect: TT202 dismissed
python = files.map(lambda path: tf.image.rot90(read(path), random.randint(0, 3)))  # expect: TT202 dismissed
numpy = files.map(lambda path: tf.image.rot90(read(path), np.random.randint(4)))  # expect: TT202 dismissed
