"""The length of a batch is the same on all passes but the last."""

import tensorflow as tf


@tf.function
def step(batch, size): ...


for batch in tf.data.Dataset.range(1000).batch(32):
    step(batch, len(batch))  # expect: TT302 note
    step(batch, tf.shape(batch)[0])
