"""The assignment is reached in eager mode only; graph mode runs a ready-made op."""

import tensorflow.compat.v1 as tf


def set_rate(sess, rate, update, feed, value):
    if tf.executing_eagerly():
        rate.assign(value)
    else:
        sess.run(update, {feed: value})


rate, feed = tf.Variable(0.1), tf.placeholder(tf.float32)
update = rate.assign(feed)
with tf.Session() as sess:
    for step in range(100):
        set_rate(sess, rate, update, feed, 0.9**step)
