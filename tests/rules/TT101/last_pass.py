"""Tests for the first or last pass single it out."""

import tensorflow.compat.v1 as tf


def train(loss, steps):
    with tf.Session() as sess:
        for step in range(steps):
            if not step:
                sess.run(tf.global_variables_initializer())  # expect: TT101 note
            sess.run(loss)
            if step + 1 == steps:
                tf.train.Saver().save(sess, "model")  # expect: TT101 note
