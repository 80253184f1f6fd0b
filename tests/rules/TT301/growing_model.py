"""Progressive training adds or unfreezes layers, which an old trace would not see."""

import tensorflow as tf


def grow(x):
    model = tf.keras.Sequential()
    for _ in range(10):
        model.add(tf.keras.layers.Dense(4))
        step = tf.function(lambda y: model(y))  # expect: TT301 dismissed
        step(x)


def stack(x):
    layers = []
    for _ in range(10):
        layers.append(tf.keras.layers.Dense(4))

        @tf.function  # expect: TT301 dismissed
        def forward(y):
            for layer in layers:
                y = layer(y)
            return y

        forward(x)
