"""With a constant, `0 - x` and `x + 0` give zeros of the other sign."""
import tensorflow as tf

@tf.function
def rest(x, n):
    return n - x, x + n
for step in range(6):
    a, b = rest(tf.constant([0.0, -0.0]), step)
    print(1 / a, 1 / b)
