"""Keras hands a keyword on to a layer's compiled `call`."""
import tensorflow as tf



class M(tf.keras.layers.Layer):
    @tf.function
    def call(self, x, t=0):
        return x * t


m = M()
for t in range(1000):
    m(tf.ones(1), t=t)  # expect: TT302
