"""Parsed features in a list are stacked along the first axis."""
import tensorflow as tf



def p(r):
    e = tf.io.parse_single_example(r, {"a": tf.io.FixedLenFeature([], tf.int64), "b": tf.io.FixedLenFeature([], tf.int64)})
    return tf.cast([e["a"], e["b"]], tf.float32)


tf.data.TFRecordDataset("a").map(p).batch(3)
