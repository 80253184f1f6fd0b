"""The function is compiled again only when a setting that it captures changes."""
import tensorflow as tf


class Model:
    def __init__(self):
        self.factor = None

    def set_factor(self, factor):
        if self.factor == factor:
            return
        self.factor = factor
        self.step = tf.function(self.forward)  # expect: TT301 dismissed

    def forward(self, x):
        return x[:: self.factor]


def train(schedule, x):
    model = Model()
    for factor in schedule:
        model.set_factor(factor)
        model.step(x)
