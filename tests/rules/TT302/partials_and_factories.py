"""The compiled function is reached through a partial or comes from a factory."""

import functools
import tensorflow as tf


def make_step():
    @tf.function
    def step(batch, n): ...

    return step


def train(step, batch):
    bound = functools.partial(step, batch)
    for n in range(100):
        bound(n)  # expect: TT302
        step.python_function(batch, n)


train(make_step(), tf.ones([2]))
