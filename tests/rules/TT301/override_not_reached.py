"""The loop's object overrides the method that compiles."""

import tensorflow as tf


class Compiling:
    def score(self, x):
        return tf.function(lambda y: y * 2)(x)


class Plain(Compiling):
    def score(self, x):
        return x * 2


class Slow:
    def update(self, x):
        return tf.function(lambda y: y * 2)(x)


def run(metric):
    plain = Plain()
    for _ in range(100):
        plain.score(tf.ones([2]))
        metric.update(tf.ones([2]))
