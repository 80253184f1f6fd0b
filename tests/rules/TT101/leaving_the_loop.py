"""An op on the way out of a loop is built once."""

import tensorflow.compat.v1 as tf


def train(loss, steps):
    with tf.Session() as sess:
        for step in range(steps):
            value = sess.run(loss)
            if value < 0.01:
                tf.train.Saver().save(sess, "converged")
                break
            if value > 1e6:
                return sess.run(tf.reduce_max(loss))
            if value < 0:
                raise ValueError(sess.run(tf.reduce_min(loss)))
            if step % 10:
                continue
            sess.run(tf.sqrt(loss))  # expect: TT101
        else:
            tf.train.Saver().save(sess, "last")
    return None
