"""A loss put together from looked-up activations needs its nodes; only the runs between cost."""
import tensorflow.compat.v1 as tf


def style_loss(net, layers):
    sess, total = tf.Session(), 0.0
    for layer in layers:
        wanted = sess.run(net[layer])
        total += tf.reduce_sum(net[layer] - wanted)  # expect: TT101 note
    return total
