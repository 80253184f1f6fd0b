"""The mapped dataset is also read unbatched, or batched on some paths only."""

import tensorflow as tf


def shared():
    rows = tf.data.Dataset.range(100).map(lambda x: x * 2)  # expect: TT201 note
    for row in rows:
        print(row)
    return rows.batch(8)


def optional(size):
    rows = tf.data.Dataset.range(100).map(lambda x: x * 2)  # expect: TT201 note
    if size:
        rows = rows.batch(size)
    return rows
