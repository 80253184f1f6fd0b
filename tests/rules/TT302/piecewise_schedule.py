"""A schedule that returns one of three literals gives three traces."""

import tensorflow as tf


@tf.function
def step(rate): ...
def schedule(epoch):
    if epoch < 30:
        return 0.1
    return 0.01 if epoch < 60 else 0.001


RATES = [0.1, 0.01]
for epoch in range(90):
    step(schedule(epoch))  # expect: TT302 dismissed
    step(RATES[epoch % 2])
    step(epoch // 30)
