"""Loading weights adds one node per variable; `load` adds none."""

import tensorflow.compat.v1 as tf


def restore(sess, weights):
    for variable in tf.trainable_variables():
        sess.run(variable.assign(weights[variable.name]))  # expect: TT101 note
    for variable, value in zip(tf.global_variables(), weights, strict=True):
        sess.run(tf.assign(variable, value))  # expect: TT101 note
    for variable in tf.trainable_variables():
        variable.load(weights[variable.name], sess)
