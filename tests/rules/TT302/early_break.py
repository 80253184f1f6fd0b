"""A `break` on the counter leaves few passes."""
import tensorflow as tf



@tf.function
def step(x, k):
    return x * k


def go(ds):
    for i, x in enumerate(ds):
        step(x, i)
        if i == 2:
            break
