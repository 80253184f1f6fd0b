"""A branch that ends the loop through its condition runs once."""

import tensorflow.compat.v1 as tf


def train(loss):
    sess, done = tf.Session(), False
    while not done:
        if sess.run(loss) < 0.01:
            tf.train.Saver().save(sess, "model")
            done = True
