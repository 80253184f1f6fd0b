"""The fallback op is never built, because the loop passes its own."""

import tensorflow.compat.v1 as tf


def save(sess, saver=None):
    if saver is None:
        saver = tf.train.Saver()
    saver.save(sess, "model")


def train(step):
    saver = tf.train.Saver()
    with tf.Session() as sess:
        for _ in range(100):
            sess.run(step)
            save(sess, saver)
