"""Python tests, loops and unpacking treat the element as one example."""

import tensorflow as tf


def clip(x):
    if x > 5:
        return x * 0
    return x * 2


def split_row(row):
    left, right = tf.unstack(row)
    return left * 2, right * 2


def total(row):
    result = 0.0
    for value in row:
        result += value
    return result


def shrink(x):
    while x > 1:
        x = x / 2
    return x


def pipelines(values):
    yield tf.data.Dataset.from_tensor_slices(values).map(clip).batch(8)  # expect: TT201 dismissed
    yield tf.data.Dataset.from_tensor_slices(values).map(split_row).batch(8)  # expect: TT201 dismissed
    yield tf.data.Dataset.from_tensor_slices(values).map(total).batch(8)  # expect: TT201 dismissed
    yield tf.data.Dataset.from_tensor_slices(values).map(shrink).batch(8)  # expect: TT201 dismissed
    yield tf.data.Dataset.from_tensor_slices(values).map(lambda x: x * 2 if x > 0 else x).batch(8)  # expect: TT201 dismissed
