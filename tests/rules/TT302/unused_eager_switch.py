"""A switch in a function that nothing calls turns nothing off."""
import tensorflow as tf



@tf.function
def step(x, k):
    return x * k


def debug():
    tf.config.run_functions_eagerly(True)


for i in range(1000):
    step(1.0, i)  # expect: TT302
