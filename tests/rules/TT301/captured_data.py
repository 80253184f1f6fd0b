"""Tensors, arrays and numbers of the pass can be passed in instead."""

import numpy as np
import tensorflow as tf


def run(x):
    for n in range(100):
        noise, mask = tf.random.normal([2]), np.random.rand(2)

        @tf.function  # expect: TT301
        def perturb():
            return noise * mask + n

        perturb()
