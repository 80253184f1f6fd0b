"""A layer that flattens or encodes treats the first axis as the batch."""

import tensorflow as tf


def pipelines(values):
    flatten = tf.keras.layers.Flatten()
    encode = tf.keras.layers.StringLookup(vocabulary=["a"], output_mode="multi_hot")
    yield tf.data.Dataset.from_tensor_slices(values).map(lambda x: flatten(x)).batch(8)  # expect: TT201 dismissed
    yield tf.data.Dataset.from_tensor_slices(values).map(encode).batch(8)  # expect: TT201 dismissed
