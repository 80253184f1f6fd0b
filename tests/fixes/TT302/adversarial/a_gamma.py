"""TT302: a constant gamma."""
import numpy as np
import tensorflow as tf
@tf.function
def f(x, k):
    return tf.image.adjust_gamma(x, tf.cast(k, tf.float32) / 2)
for step in range(6):
    print(f(tf.constant([[[-np.inf]]]), step))
