"""Parallelism by name, by position or in unseen arguments counts as set."""

import tensorflow as tf


def load(path):
    return tf.image.random_flip_left_right(tf.io.decode_png(tf.io.read_file(path)))


def pipelines(pattern, *extra, **options):
    files = tf.data.Dataset.list_files(pattern)
    yield files.map(load, num_parallel_calls=tf.data.experimental.AUTOTUNE)
    yield files.map(load, -1)
    yield files.map(load, **{"num_parallel_calls": 4})
    yield files.interleave(tf.data.TFRecordDataset, 4, 1, 4)
    yield files.map(load, **options)  # expect: TT202 dismissed
    yield files.map(load, *extra)  # expect: TT202 dismissed
    yield files.map(load, synchronous=True)  # expect: TT202 dismissed
    yield files.map(load, deterministic=False)  # expect: TT202
    yield files.interleave(tf.data.TFRecordDataset, 4, 1)  # expect: TT202 note
