"""Each of these would change the shape of a batch."""

import tensorflow as tf


def pipelines(values):
    rows = lambda: tf.data.Dataset.from_tensor_slices(values)
    yield rows().map(lambda x: tf.reshape(x, [-1]) / 255).batch(8)  # expect: TT201 dismissed
    yield rows().map(lambda x: (x[:-1], x[1:])).batch(8)  # expect: TT201 dismissed
    yield rows().map(lambda x: x[:, :, 0]).batch(8)  # expect: TT201 dismissed
    yield rows().map(lambda x: tf.expand_dims(x, 0)).batch(8)  # expect: TT201 dismissed
    yield rows().map(tf.transpose).batch(8)  # expect: TT201 dismissed
    yield rows().map(tf.squeeze).batch(8)  # expect: TT201 dismissed
    yield rows().map(lambda x: (x / 255, 1)).batch(8)  # expect: TT201 dismissed
    yield rows().map(lambda x: (x / 255, tf.constant(0))).batch(8)  # expect: TT201 dismissed
    yield rows().map(lambda x: {"x": x / 255, "weight": 1.0}).batch(8)  # expect: TT201 dismissed
    yield rows().map(lambda x: tf.where(x > 0)).batch(8)  # expect: TT201 dismissed
    yield rows().map(tf.strings.split).batch(8)  # expect: TT201 dismissed
