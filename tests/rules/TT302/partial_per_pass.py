"""A new partial still calls the same compiled function."""
import tensorflow as tf
import functools



@tf.function
def step(x, k):
    return x * k


for i in range(100):
    f = functools.partial(step, k=i)
    f(1.0)  # expect: TT302
