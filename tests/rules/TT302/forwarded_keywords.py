"""A wrapper forwards the counter."""
import tensorflow as tf



@tf.function
def step(x, k):
    return x * k


def go(*a, **kw):
    return step(*a, **kw)  # expect: TT302


for i in range(100):
    go(1.0, k=i)
