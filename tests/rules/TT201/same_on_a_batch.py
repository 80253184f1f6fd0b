"""Each of these gives the same values on a batch."""

import tensorflow as tf


def pipelines(values):
    rows = lambda: tf.data.Dataset.from_tensor_slices(values)
    yield rows().map(lambda x: tf.one_hot(x, 10)).batch(8)  # expect: TT201
    yield rows().map(lambda x: tf.nn.softmax(tf.exp(x))).batch(8)  # expect: TT201
    yield rows().map(lambda x: tf.reduce_sum(x, axis=-1)).batch(8)  # expect: TT201
    yield rows().map(lambda x: tf.expand_dims(x, -1)).batch(8)  # expect: TT201
    yield rows().map(lambda x: x[..., 0]).batch(8)  # expect: TT201
    yield rows().map(lambda x: x[..., tf.newaxis] / 255).batch(8)  # expect: TT201
    yield rows().map(tf.image.per_image_standardization).batch(8)  # expect: TT201
    yield rows().map(lambda x: tf.image.convert_image_dtype(x, tf.float32)).batch(8)  # expect: TT201
