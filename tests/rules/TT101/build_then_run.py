"""A loop that builds layers runs no session, though its caller later does."""

import tensorflow.compat.v1 as tf


def network(x, widths):
    for width in widths:
        x = tf.nn.relu(tf.layers.dense(x, width))
    return x


with tf.Session() as sess:
    output = network(tf.ones([1, 4]), [8] * 10)
    for _ in range(100):

        def describe():
            return tf.shape(output)

        sess.run(output)
