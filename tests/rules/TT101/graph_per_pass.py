"""A pass that replaces the graph leaves no nodes for the next."""

import tensorflow.compat.v1 as tf


def with_new_graph(sizes):
    for size in sizes:
        with tf.Graph().as_default(), tf.Session() as sess:
            sess.run(tf.ones([size]))


def with_reset(sizes):
    for size in sizes:
        tf.reset_default_graph()
        sess = tf.InteractiveSession()
        sess.run(tf.ones([size]))


def with_keras(sizes):
    for size in sizes:
        tf.keras.backend.clear_session()
        sess = tf.keras.backend.get_session()
        sess.run(tf.ones([size]))
