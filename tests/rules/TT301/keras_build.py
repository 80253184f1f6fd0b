"""Keras calls `build` once per instance, however often the model is called."""

import tensorflow as tf


class Net(tf.keras.Model):
    def __init__(self):
        super().__init__()
        self.dense = tf.keras.layers.Dense(1)

    def build(self, shape):
        self.forward = tf.function(self.dense.call)

    def call(self, x):
        return self.forward(x)


net = Net()
for _ in range(100):
    net(tf.ones([1, 2]))
