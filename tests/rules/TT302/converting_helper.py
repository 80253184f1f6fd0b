"""A helper converts whatever is not yet a tensor."""

import tensorflow as tf


@tf.function
def step(value): ...
def guarded(value):
    if not tf.is_tensor(value):
        value = tf.constant(value)
    step(value)


def by_type(value):
    if isinstance(value, int):
        value = tf.constant(value)
    step(value)


for n in range(100):
    guarded(n)
    by_type(n)
    step(tf.nest.map_structure(tf.constant, {"n": n}))
