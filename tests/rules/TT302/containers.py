"""Python numbers count inside containers, but not as an index into data."""

import numpy as np
import tensorflow as tf


@tf.function
def step(*values, **options): ...


data = np.zeros((1000, 4))
for n in range(100):
    step([n, 1])  # expect: TT302
    step({"epoch": n})  # expect: TT302
    step(*(data, n))  # expect: TT302
    step(data[n : n + 8])
    step([tf.constant(n)])
    step(data * n)
    pair = (n, data[n])
    step(pair[1])
