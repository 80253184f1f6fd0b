"""Keras compiles `train_step` and `call` itself, so `fit` in a loop traces them once."""

import tensorflow as tf


class Net(tf.keras.Model):
    def call(self, x):
        return tf.function(lambda y: y * 2)(x)

    def train_step(self, data):
        return {"loss": self(data)}


def train(data):
    net = Net()
    net.compile()
    for _ in range(100):
        net.fit(data)
