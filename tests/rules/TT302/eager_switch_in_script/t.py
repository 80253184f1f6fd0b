"""The entry script turns tracing off for the modules that it imports."""
import tensorflow as tf



@tf.function
def step(x, k):
    return x * k


def go():
    for i in range(1000):
        step(1.0, i)
