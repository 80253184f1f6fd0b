"""A creation on one pass, or on the way out, does not repeat."""

import tensorflow as tf


def square(x):
    return x * x


def train(x, done):
    step = square
    for epoch in range(100):
        if epoch == 1:
            step = tf.function(square)  # expect: TT301 dismissed
        step(x)
        if done():
            tf.function(square)(x)
            break


def retry(x):
    while True:
        try:
            return tf.function(square)(x)
        except tf.errors.UnavailableError:
            continue
