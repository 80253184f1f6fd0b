"""`islice` bounds the passes."""
import tensorflow as tf
import itertools



@tf.function
def step(x, k):
    return x * k


def go(ds):
    for i, x in enumerate(itertools.islice(ds, 3)):
        step(x, i)
