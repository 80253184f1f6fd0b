"""With a constant, `exp(x) - 1` becomes `expm1`."""
import tensorflow as tf

@tf.function
def slope(x, n):
    return (tf.exp(x) - n) / x
for step in range(6):
    print(slope(tf.constant([1e-9, 1e-7]), step))
