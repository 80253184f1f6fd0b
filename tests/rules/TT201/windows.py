"""Slicing a window cuts the first axis, and a map between two batchings already takes batches."""

import tensorflow as tf


def windows():
    series = tf.data.Dataset.range(100).window(5, shift=1)
    return series.flat_map(lambda window: window.batch(5)).map(lambda row: (row[:-1], row[-1])).batch(8)  # expect: TT201 dismissed


def rebatched():
    return tf.data.Dataset.range(100).batch(10).map(lambda x: x * 2).unbatch().batch(8)
