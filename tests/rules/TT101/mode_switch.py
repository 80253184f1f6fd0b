"""The loop's call takes the branch that builds nothing."""

import tensorflow.compat.v1 as tf


def run_epoch(sess, loss, initialise=False):
    if initialise:
        sess.run(tf.global_variables_initializer())
    return sess.run(loss)


def train(loss):
    with tf.Session() as sess:
        run_epoch(sess, loss, initialise=True)
        for _ in range(100):
            run_epoch(sess, loss)
