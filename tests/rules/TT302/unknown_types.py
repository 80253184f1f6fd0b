"""Elements of an unknown iterable are not shown to be Python's own."""

import tensorflow as tf


@tf.function
def step(value): ...
def train(loader, schedule):
    for n, batch in enumerate(loader):
        step(batch)
        step(batch["label"] + 1)
        step(schedule(n))
        step(sum(batch))
        step(max(batch, 0))
        step(abs(batch))
        step(n * batch)
