"""Fewer traces draw fewer seeds for layers."""
import keras
import tensorflow as tf
keras.utils.set_random_seed(0)
@tf.function
def f(x, k):
    probe = keras.layers.Dense(1)
    return x * k
for step in range(6):
    print(f(tf.constant([1.0, 2.0]), step))
print(keras.layers.Dense(1)(tf.ones([1, 1])))
