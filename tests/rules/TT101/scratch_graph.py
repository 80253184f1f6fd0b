"""The loop runs a lasting session, but builds its ops in a throwaway graph."""

import tensorflow.compat.v1 as tf


def decode(path):
    with tf.Graph().as_default():
        image = tf.image.decode_png(tf.read_file(path))
        with tf.Session() as scratch:
            return scratch.run(image)


def classify(paths, x, logits):
    with tf.Session() as sess:
        for path in paths:
            sess.run(logits, {x: decode(path)})
