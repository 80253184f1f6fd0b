"""These steps need the mapped elements one by one."""

import tensorflow as tf


def double(x):
    return x * 2


def pipelines():
    yield tf.data.Dataset.range(100).map(double).filter(lambda x: x > 4).batch(8)  # expect: TT201 dismissed
    yield tf.data.Dataset.range(100).map(double).cache().batch(8)  # expect: TT201 dismissed
    yield tf.data.Dataset.range(100).map(double).apply(tf.data.experimental.ignore_errors()).batch(8)  # expect: TT201 dismissed
    yield tf.data.Dataset.range(100).map(double).map(lambda x: tf.fill([2], x)).batch(8)  # expect: TT201 dismissed  # expect: TT201 dismissed
    yield tf.data.Dataset.range(100).map(double).concatenate(tf.data.Dataset.range(5)).batch(8)
    yield tf.data.Dataset.range(100).concatenate(tf.data.Dataset.range(5).map(double)).batch(8)
    yield tf.data.Dataset.zip((tf.data.Dataset.range(100).map(double), tf.data.Dataset.range(100))).batch(8)
    yield tf.data.Dataset.range(100).map(double).window(4).flat_map(lambda window: window.batch(4))
