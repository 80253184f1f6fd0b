"""Padding, ragged batches and a batch of one rule the swap out."""

import tensorflow as tf

BATCH_SIZE = 1


def double(x):
    return x * 2


def single(rows: tf.data.Dataset, size):
    return rows.map(double).batch(size)  # expect: TT201 dismissed


def pipelines(values):
    yield tf.data.Dataset.from_tensor_slices(values).map(double).padded_batch(8)  # expect: TT201 dismissed
    yield tf.data.Dataset.from_tensor_slices(values).map(double).ragged_batch(8)  # expect: TT201 dismissed
    yield tf.data.Dataset.from_tensor_slices(values).map(double).batch(batch_size=BATCH_SIZE)  # expect: TT201 dismissed
    yield tf.data.Dataset.from_tensor_slices(values).map(double).apply(tf.data.experimental.dense_to_ragged_batch(8))  # expect: TT201 dismissed
    yield single(tf.data.Dataset.from_tensor_slices(values), 1)
