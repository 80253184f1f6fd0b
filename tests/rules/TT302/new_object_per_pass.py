"""Each pass has its own instance, whose method is traced once whatever it is given."""

import tensorflow as tf


class Model(tf.Module):
    @tf.function
    def step(self, seed): ...


for seed in range(100):
    model = Model()
    for _ in range(1000):
        model.step(seed)
