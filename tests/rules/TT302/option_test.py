"""A test of an option is no cache."""
import tensorflow as tf



@tf.function
def step(x, k):
    return x * k


def go(cfg):
    for i in range(1000):
        if not cfg.get("skip"):
            step(1.0, i)  # expect: TT302
