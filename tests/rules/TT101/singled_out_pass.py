"""An equality test picks one pass; a remainder picks many."""

import tensorflow.compat.v1 as tf


def train(step_op, rate):
    with tf.Session() as sess:
        for step in range(10000):
            sess.run(step_op)
            if step == 5000:
                sess.run(tf.assign(rate, 0.01))  # expect: TT101 note
            if step % 100 == 0:
                sess.run(tf.assign(rate, 0.1))  # expect: TT101
