"""Resizing and rescaling layers hold no state."""

import tensorflow as tf

prepare = tf.keras.Sequential([tf.keras.layers.Resizing(64, 64), tf.keras.layers.Rescaling(1 / 255)])
images = tf.data.Dataset.list_files("*.png").map(lambda path: prepare(tf.io.decode_png(tf.io.read_file(path))), 4)
resize = tf.keras.layers.Resizing(32, 32)
small = images.map(lambda image: resize(image))  # expect: TT202 dismissed
