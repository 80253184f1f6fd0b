"""Picks whichever TensorFlow is installed."""

try:
    import tensorflow.compat.v1 as tf
except ImportError:
    import tensorflow as tf


def try_import_tf():
    import tensorflow.compat.v1

    return tensorflow.compat.v1
