"""Outside session loops only a pure op on unchanged arguments is worth a word."""

import tensorflow as tf


def simulate(kernel, rows):
    for row in rows:
        inverse = tf.linalg.inv(kernel)  # expect: TT101 note
        noise = tf.random.normal([4])  # expect: TT101 dismissed
        dropped = tf.nn.dropout(kernel, 0.5)  # expect: TT101 dismissed
        ones = tf.ones([4])  # expect: TT101 dismissed
        if row is None:
            print(tf.linalg.det(kernel))  # expect: TT101 dismissed
        yield tf.matmul(inverse, row) + noise + dropped + ones


@tf.function
def unrolled(kernel, x):
    for _ in range(10):
        x += tf.square(kernel)  # expect: TT101 dismissed
    return x
