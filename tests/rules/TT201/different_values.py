"""Each of these would mix the rows of a batch."""

import tensorflow as tf


def pipelines(values):
    rows = lambda: tf.data.Dataset.from_tensor_slices(values)
    yield rows().map(lambda x: x / tf.reduce_max(x)).batch(8)  # expect: TT201 dismissed
    yield rows().map(lambda x: tf.reduce_sum(x, 0)).batch(8)  # expect: TT201 dismissed
    yield rows().map(tf.math.l2_normalize).batch(8)  # expect: TT201 dismissed
    yield rows().map(lambda x: x[0]).batch(8)  # expect: TT201 dismissed
    yield rows().map(lambda x: tf.nn.softmax(x, axis=0)).batch(8)  # expect: TT201 dismissed
    yield rows().map(lambda x: tf.one_hot(x, 10, 1.0, 0.0, 0)).batch(8)  # expect: TT201 dismissed
    yield rows().map(lambda x: x / tf.cast(tf.size(x), tf.float32)).batch(8)  # expect: TT201 dismissed
    yield rows().map(lambda x: x / x.shape[0]).batch(8)  # expect: TT201 dismissed
    yield rows().map(lambda x: x / len(x)).batch(8)  # expect: TT201 dismissed
    yield rows().map(tf.cumsum).batch(8)  # expect: TT201 dismissed
    yield rows().map(tf.argmax).batch(8)  # expect: TT201 dismissed
