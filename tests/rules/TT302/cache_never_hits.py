"""A cache whose key is new on every pass saves nothing."""
import tensorflow as tf
import functools



@tf.function
def step(x, k):
    return x * k


@functools.lru_cache(None)
def f(i):
    return step(1.0, i)  # expect: TT302


for i in range(999):
    f(i)
