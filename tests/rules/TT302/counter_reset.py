"""A counter that is reset reaches its value again."""
import tensorflow as tf



@tf.function
def step(x, k):
    return x * k


def go(n, every):
    since = 0
    for i in range(n):
        since += 1
        if since == every:
            step(1.0, i)  # expect: TT302
            since = 0
