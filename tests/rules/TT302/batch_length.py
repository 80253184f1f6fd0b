"""The ends of a batch move together."""
import tensorflow as tf



@tf.function
def step(x, k):
    return x * k


def go(data):
    for i in range(0, len(data), 32):
        end = i + 32
        step(data[i:end], end - i)  # expect: TT302 note
