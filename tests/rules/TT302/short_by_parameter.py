"""The loop's length comes from a constant that the only caller gives."""

import tensorflow as tf

EPOCHS = 3


@tf.function
def step(value): ...
def train(epochs):
    for epoch in range(1, epochs + 1):
        step(epoch)  # expect: TT302 dismissed
    for start in range(0, 100, 50):
        step(start)  # expect: TT302 dismissed


train(EPOCHS)
