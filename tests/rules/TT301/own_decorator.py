"""A project's decorator compiles once per definition; one that compiles per call is slow."""

import tensorflow as tf


def compiled(function):
    step = tf.function(function)

    def wrapper(x):
        return step(x)

    return wrapper


def compiled_per_call(function):
    def wrapper(x):
        return tf.function(function)(x)  # expect: TT301

    return wrapper


@compiled
def double(x):
    return x * 2


@compiled_per_call
def triple(x):
    return x * 3


for _ in range(100):
    triple(double(tf.ones([2])))
