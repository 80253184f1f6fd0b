"""A constant exponent of 0.5 becomes sqrt."""
import tensorflow as tf
@tf.function
def f(x, k):
    return tf.pow(x * x * x, tf.cast(k, tf.float32)) + x * x
for step in range(6):
    print(f(tf.constant([-1e30, 4.0]), step / 4))
