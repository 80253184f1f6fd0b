"""The logarithm of a constant 1 plus a tensor becomes log1p."""
import tensorflow as tf

@tf.function
def rate(x, offset):
    return tf.math.log(x + offset) / x
for step in range(6):
    print(rate(tf.constant([1e-9, 1.0]), step))
