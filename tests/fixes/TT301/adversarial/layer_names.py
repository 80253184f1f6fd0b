"""Each trace makes a layer, which takes an automatic name."""
import keras
import tensorflow as tf
for step in range(6):
    @tf.function
    def scale(x):
        return keras.layers.Rescaling(0.5)(x)
    print(scale(tf.fill([1, 2], 1.0 * step)))
keras.Sequential([keras.Input((2,)), keras.layers.Rescaling(2.0)]).summary()
