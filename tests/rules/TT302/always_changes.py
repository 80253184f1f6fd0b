"""A test for change passes every time if the value is always new."""
import tensorflow as tf



@tf.function
def step(x, k):
    return x * k


def go(n):
    prev = None
    for i in range(n):
        lr = 0.9**i
        if lr != prev:
            step(1.0, lr)  # expect: TT302
            prev = lr
