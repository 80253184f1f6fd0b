"""A value made in the pass need not differ from pass to pass."""

import tensorflow as tf


@tf.function
def step(value): ...
def train(config, batches, names):
    for batch in batches:
        rate = 0.1 * 2
        step(rate)
        step(int(config.depth))
        step(len(names))
        step(f"{config.name}/train")
        step([1, 2, 3])
        step({"rate": rate, "batch": batch})
