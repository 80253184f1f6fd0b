"""A capture of unknown kind may be data or may own variables."""

import tensorflow as tf


def run(items):
    for item in items:

        @tf.function  # expect: TT301 note
        def total():
            return tf.reduce_sum(item)

        total()
