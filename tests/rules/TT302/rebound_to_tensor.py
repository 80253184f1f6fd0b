"""The name is a Python number at first, but a tensor by the call."""

import tensorflow as tf


@tf.function
def step(value):
    return value + tf.ones([])


def train():
    for epoch in range(100):
        epoch = tf.convert_to_tensor(epoch)
        step(epoch)
    counter = tf.Variable(0)
    for n in range(100):
        counter.assign(n)
        step(counter)
    total = 0
    for _ in range(100):
        total += step(1.0)
        step(total)
