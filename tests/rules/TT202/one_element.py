"""One element leaves nothing to run in parallel, unless it is repeated."""

import tensorflow as tf


def load(path):
    return tf.image.random_flip_left_right(tf.io.decode_png(tf.io.read_file(path)))


def pipelines(path, paths):
    yield tf.data.Dataset.from_tensors(path).map(load)  # expect: TT202 dismissed
    yield tf.data.Dataset.from_tensor_slices([path]).map(load)  # expect: TT202 dismissed
    yield tf.data.Dataset.from_tensor_slices(paths).take(1).map(load)  # expect: TT202 dismissed
    yield tf.data.Dataset.from_tensors(path).repeat().map(load)  # expect: TT202
    yield tf.data.Dataset.from_tensors(paths).unbatch().map(load)  # expect: TT202
