"""These steps let the map move down past them."""

import tensorflow as tf


def pipeline():
    rows = tf.data.Dataset.range(1000).map(lambda x: x * 2)  # expect: TT201
    rows = rows.map(lambda x: x + 1)  # expect: TT201
    return rows.shard(2, 0).skip(5).take(400).shuffle(100).repeat().prefetch(1).batch(batch_size=8)
