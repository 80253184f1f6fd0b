"""A handed-over op is reported only if the loop calls it beside a session."""

import tensorflow.compat.v1 as tf


def watch(sess, signal, statistic):
    value = statistic(signal)
    for _ in range(100):
        sess.run(value)


def stack(x, activation):
    for _ in range(10):
        x = activation(x)
    return x


with tf.Session() as sess:
    watch(sess, stack(tf.ones([2]), tf.nn.relu), tf.reduce_mean)
