"""Only the first passes reach the call."""
import tensorflow as tf



@tf.function
def step(x, k):
    return x * k


for i in range(100):
    if i < 3:
        step(1.0, i)
