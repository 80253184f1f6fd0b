"""A call on one pass only, or after the loop, sees one value."""

import tensorflow as tf


@tf.function
def export(n): ...
def train(done):
    for n in range(100):
        if n == 0:
            export(n)
        if done():
            export(n)
            break
    export(n)
