"""The map follows the batch, or the batch belongs to another dataset."""

import tensorflow as tf


def double(x):
    return x * 2


def pipelines():
    yield tf.data.Dataset.range(100).batch(8).map(double)
    rows = tf.data.Dataset.range(100).map(double)
    yield rows
    rows = tf.data.Dataset.range(100)
    yield rows.batch(8)


def exclusive(training):
    rows = tf.data.Dataset.range(100)
    if training:
        rows = rows.map(double)
        return rows
    return rows.batch(8)
