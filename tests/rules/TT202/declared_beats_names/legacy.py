"""A leftover script for TensorFlow 1."""

import tensorflow as tf

session = tf.Session()
