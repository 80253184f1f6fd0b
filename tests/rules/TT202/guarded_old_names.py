"""Code that supports both major versions shows neither."""

import tensorflow as tf

if tf.__version__.startswith("1."):
    tf.enable_eager_execution()
try:
    read_file = tf.io.read_file
except AttributeError:
    read_file = tf.read_file
pictures = tf.data.Dataset.list_files("*.png").map(lambda path: tf.image.decode_png(read_file(path)))  # expect: TT202 note
