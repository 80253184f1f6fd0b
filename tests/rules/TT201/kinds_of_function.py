"""The function may be a partial, a closure, a method, a compiled function or a callable object."""

import functools
import tensorflow as tf


def scale(x, factor):
    return x * factor


def scaler(factor):
    return lambda x: x * factor


@tf.function
def compiled(x):
    return x * 2


class Shift:
    def __init__(self):
        self.offset = 1

    def __call__(self, x):
        return x + self.offset

    @staticmethod
    def negate(x):
        return -x


first = tf.data.Dataset.range(100).map(functools.partial(scale, factor=2)).batch(8)  # expect: TT201
second = tf.data.Dataset.range(100).map(scaler(3)).batch(8)  # expect: TT201
third = tf.data.Dataset.range(100).map(map_func=compiled).batch(8)  # expect: TT201
fourth = tf.data.Dataset.range(100).map(Shift()).batch(8)  # expect: TT201
fifth = tf.data.Dataset.range(100).map(Shift.negate).batch(8)  # expect: TT201
