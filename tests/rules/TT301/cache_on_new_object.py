"""A cache on an object that each pass makes is always empty."""
import tensorflow as tf



class A:
    def __init__(self):
        self.f = None

    def g(self, x):
        if self.f is None:
            self.f = tf.function(lambda v: v * 2)  # expect: TT301
        return self.f(x)


for i in range(100):
    A().g(tf.ones(1))
