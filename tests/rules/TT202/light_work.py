"""Light maps gain nothing from threads, even stateful ones."""

import tensorflow as tf


def pipelines(values, initializer):
    rows = tf.data.Dataset.from_tensor_slices(values)
    table = tf.lookup.StaticHashTable(initializer, -1)
    yield rows.map(lambda x, y: (y, x))  # expect: TT202 dismissed
    yield rows.map(lambda x: tf.cast(x, tf.float32) / 255)  # expect: TT202 dismissed
    yield rows.map(lambda x: x + tf.random.normal([]))  # expect: TT202 dismissed
    yield rows.map(table.lookup)  # expect: TT202 dismissed
    yield rows.map(lambda x: tf.image.convert_image_dtype(x, tf.float32))  # expect: TT202 dismissed
    yield rows.map(lambda x: {key: tf.squeeze(value) for key, value in x.items()})  # expect: TT202 dismissed
