"""TensorFlow does not parallelise a map inside `flat_map` or a serial `interleave`."""

import tensorflow as tf


def in_flat_map(path):
    return tf.data.TFRecordDataset(path).map(tf.io.decode_png)  # expect: TT202


def in_serial(path):
    return tf.data.TFRecordDataset(path).map(tf.io.decode_png)  # expect: TT202


files = tf.data.Dataset.list_files("*.tfrecord")
flat = files.flat_map(in_flat_map)
serial = files.interleave(in_serial)  # expect: TT202 note
