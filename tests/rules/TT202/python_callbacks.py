"""Python code gains only if it waits or releases the interpreter lock."""

import cv2
import tensorflow as tf


def read(path):
    return cv2.imread(path.decode())


@tf.py_function(Tout=tf.uint8)
def decorated(path):
    return read(path.numpy())


def pipelines(pattern):
    yield tf.data.Dataset.list_files(pattern).map(lambda path: tf.numpy_function(read, [path], tf.uint8))  # expect: TT202 note
    yield tf.data.Dataset.list_files(pattern).map(lambda path: tf.py_function(read, [path], tf.uint8))  # expect: TT202 note
    yield tf.data.Dataset.list_files(pattern).map(decorated)  # expect: TT202 note
