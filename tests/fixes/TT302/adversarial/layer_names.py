"""Fewer traces make fewer layers."""
import keras
import tensorflow as tf
@tf.function
def scale(x, k):
    return keras.layers.Rescaling(0.5)(x * k)
for step in range(6):
    print(scale(tf.constant([[0.5]]), step))
print(keras.layers.Rescaling(1.0).name)
