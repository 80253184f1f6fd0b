"""A batch's size differs only for the last one."""
import tensorflow as tf



@tf.function
def step(x, k):
    return x * k


def go(data):
    n = len(data)
    for i in range(0, n, 32):
        size = min(32, n - i)
        step(data, size)  # expect: TT302 note
