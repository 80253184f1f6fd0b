"""Only the caller that batches makes the helper's map a finding."""

import tensorflow as tf


def prepare(rows):
    return rows.shuffle(10)


batched = prepare(tf.data.Dataset.range(100).map(lambda x: x * 2)).batch(8)  # expect: TT201
unbatched = prepare(tf.data.Dataset.range(100).map(lambda x: x * 3))
