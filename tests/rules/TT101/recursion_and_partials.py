"""The loop reaches ops through recursion, a partial and a dict of functions."""

import functools
import tensorflow.compat.v1 as tf


def depth(sess, x, level):
    if level:
        return depth(sess, x, level - 1)
    return sess.run(tf.square(x))  # expect: TT101


def peak(sess, x):
    return sess.run(tf.reduce_max(x))  # expect: TT101


def mean(sess, x):
    return sess.run(tf.reduce_mean(x))  # expect: TT101


sess, x = tf.Session(), tf.ones([4])
measure = functools.partial(peak, sess)
metrics = {"mean": mean}
for _ in range(100):
    depth(sess, x, 3)
    measure(x)
    metrics["mean"](sess, x)
