"""TT302: the fused leaky relu with a growing slope."""
import tensorflow as tf
@tf.function
def f(x, k):
    return tf.maximum(x * k, x)
for step in range(6):
    print(f(tf.constant([-1.0, 2.0]), step * 0.5))
