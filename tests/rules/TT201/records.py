"""Only fixed-length parsing that nothing per-example follows can be batched."""

import tensorflow.compat.v1 as tf

FIXED = {"label": tf.FixedLenFeature([], tf.int64), "image": tf.FixedLenFeature([], tf.string)}


def parse(record):
    example = tf.parse_single_example(record, features=FIXED)
    return example["image"], tf.cast(example["label"], tf.int32)


def decode(record):
    return tf.image.decode_jpeg(tf.parse_single_example(record, FIXED)["image"])


def sequence(record):
    return tf.parse_single_sequence_example(record, FIXED)


def pipelines(paths):
    yield tf.data.TFRecordDataset(paths).map(parse, 4).batch(8)  # expect: TT201
    yield tf.data.TFRecordDataset(paths).map(decode, 4).batch(8)  # expect: TT201 dismissed
    yield tf.data.TFRecordDataset(paths).map(sequence, 4).batch(8)  # expect: TT201 dismissed
