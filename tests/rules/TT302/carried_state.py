"""State that starts as a Python zero is a tensor after the first pass."""

import tensorflow as tf


@tf.function
def advance(batch, state):
    return state + tf.reduce_sum(batch)


def run(batches):
    state = 0.0
    for batch in batches:
        state = advance(batch, state)
    return state
