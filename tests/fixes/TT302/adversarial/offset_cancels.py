"""Two constants are added first."""
import tensorflow as tf

@tf.function
def shift(x, n):
    return (x + n) - 1e8
for step in range(6):
    print(shift(tf.constant([1.0, 2.0]), float(step + 100000000)))
