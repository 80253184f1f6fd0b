"""Helpers and generators hand back Python numbers beside tensors."""

import tensorflow as tf


@tf.function
def step(value): ...
def schedule(epoch):
    rate = 0.1 * 0.9**epoch
    return rate, tf.constant(rate)


def numbered():
    for n in range(100):
        yield n, tf.ones([2]) * n


for epoch in range(100):
    rate, tensor = schedule(epoch)
    step(rate)  # expect: TT302
    step(tensor)
for number, batch in numbered():
    step(number)  # expect: TT302
    step(batch)
