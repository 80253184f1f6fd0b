"""Layer-wise training builds a stage and then trains it at length."""

import tensorflow.compat.v1 as tf


def pretrain(widths, batches):
    sess = tf.Session()
    for width in widths:
        x = tf.placeholder(tf.float32, [None, width])  # expect: TT101 note
        step = tf.train.AdamOptimizer().minimize(tf.layers.dense(x, 1))  # expect: TT101 note
        for batch in batches:
            sess.run(step, {x: batch})
