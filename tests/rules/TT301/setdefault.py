"""The spare wrapper given to `setdefault` is never called, so it is never traced."""

import tensorflow as tf


def square(x):
    return x * x


cache = {}
for _ in range(100):
    cache.setdefault("square", tf.function(square))(tf.ones([2]))
