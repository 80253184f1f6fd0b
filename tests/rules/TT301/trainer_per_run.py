"""Each run builds a trainer whose compiled step uses that trainer's new model."""

import tensorflow as tf


def build_model():
    return tf.keras.Sequential([tf.keras.layers.Dense(1)])


class Trainer:
    def __init__(self):
        self.model = build_model()

    def fit(self, batches):
        @tf.function  # expect: TT301 dismissed
        def step(x):
            return self.model(x)

        for batch in batches:
            step(batch)


class Wrapped:
    def __init__(self):
        self.model = build_model()
        self.step = tf.function(self.forward)  # expect: TT301 dismissed

    def forward(self, x):
        return self.model(x)


for seed in range(10):
    Trainer().fit(tf.data.Dataset.range(100))
    Wrapped().step(tf.ones([1, 2]))
