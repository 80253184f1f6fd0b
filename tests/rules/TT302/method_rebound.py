"""The constructor hides a method behind its compiled form."""
import tensorflow as tf



class T:
    def __init__(self):
        self.step = tf.function(self.step)

    def step(self, x, k):
        return x

    def fit(self, n):
        for i in range(n):
            self.step(1.0, i)  # expect: TT302
