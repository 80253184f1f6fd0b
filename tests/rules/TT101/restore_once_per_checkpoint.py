"""A watcher rebuilds its graph for each checkpoint, through a helper that resets it."""

import tensorflow.compat.v1 as tf


def fresh_session():
    tf.reset_default_graph()
    return tf.Session()


def watch(folder):
    for checkpoint in tf.train.checkpoints_iterator(folder):
        sess = fresh_session()
        saver = tf.train.import_meta_graph(checkpoint + ".meta")
        saver.restore(sess, checkpoint)
        sess.run(tf.local_variables_initializer())
