"""A traced Python loop pays once; a dataset's counter and a traced `while` give tensors."""

import tensorflow as tf


@tf.function
def step(n): ...
@tf.function
def epoch(values, count):
    for n in range(50):
        step(n)  # expect: TT302 note
    for n, value in enumerate(tf.data.Dataset.from_tensor_slices(values)):
        step(n)
    for n in tf.range(count):
        step(n)
    for n in range(tf.shape(values)[0]):
        step(n)
    done = 0
    for _ in tf.range(count):
        done += 1
        step(done)
