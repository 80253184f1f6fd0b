"""The attribute starts as a number but is a variable before training."""

import tensorflow as tf


class Trainer:
    def __init__(self):
        self.count = 0
        self.count = tf.Variable(self.count)

    @tf.function
    def step(self, count): ...
    def fit(self):
        for _ in range(100):
            self.count.assign_add(1)
            self.step(self.count)
            self.step(self.count + 1)
            self.step(self.count.numpy())


Trainer().fit()
