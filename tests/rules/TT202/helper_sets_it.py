"""A partial or a wrapper of the project's own supplies the argument."""

import functools
import tensorflow as tf


def load(path):
    return tf.image.random_flip_left_right(tf.io.decode_png(tf.io.read_file(path)))


class Pipeline:
    def __init__(self, pattern):
        self.files = tf.data.Dataset.list_files(pattern)

    def map(self, function):
        return self.files.map(function, num_parallel_calls=8)


wrapped = Pipeline("*.png").map(load)
parallel_map = functools.partial(tf.data.Dataset.list_files("*.png").map, num_parallel_calls=8)
bound = parallel_map(load)
unbound = tf.data.Dataset.map(tf.data.Dataset.list_files("*.png"), load, 8)
