"""A function that the pass does not call is not traced by it."""

import tensorflow as tf


def square(x):
    return x * x


def export(module, names):
    steps = []
    for name in names:
        steps.append(tf.function(square))  # expect: TT301 dismissed
        setattr(module, name, tf.function(square))  # expect: TT301 dismissed

        @tf.function  # expect: TT301 dismissed
        def unused(): ...

    return steps
