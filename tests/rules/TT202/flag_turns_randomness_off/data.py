"""The evaluation pipeline never traces the random branch, so TensorFlow parallelises it."""

import functools
import tensorflow as tf


def load(path, training=False):
    image = tf.io.decode_png(tf.io.read_file(path))
    if training:
        image = tf.image.random_flip_left_right(image)
    return image


files = tf.data.Dataset.list_files("*.png")
train = files.map(lambda path: load(path, training=True))  # expect: TT202
valid = files.map(lambda path: load(path, training=False))  # expect: TT202 dismissed
test = files.map(functools.partial(load, training=False))  # expect: TT202 dismissed
default = files.map(load)  # expect: TT202 dismissed
