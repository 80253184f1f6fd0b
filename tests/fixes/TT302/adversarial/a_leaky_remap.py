"""TT302: maximum of x and x times a constant is fused to a leaky relu."""
import tensorflow as tf
@tf.function
def act(x, alpha):
    return tf.maximum(x, x * alpha)
for step in range(6):
    print(act(tf.constant([-1.0, 2.0]), step - 2.0))
