"""Indexing the last axis fails on a ragged batch."""

import tensorflow as tf


def firsts():
    source = tf.data.Dataset.from_tensor_slices(tf.ragged.constant([[1, 2], [3]]))
    return source.map(lambda row: row[..., 0]).batch(2)
