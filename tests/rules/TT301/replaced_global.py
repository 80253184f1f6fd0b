"""A helper rebinds the global optimizer that the step uses through another function."""

import tensorflow as tf

weight = tf.Variable(1.0)
optimizer = None


def reset(rate):
    global optimizer
    optimizer = tf.keras.optimizers.Adam(rate)


def update():
    optimizer.apply_gradients([(weight, weight)])


for trial in range(100):
    reset(0.1 / (trial + 1))
    step = tf.function(lambda: update())  # expect: TT301 dismissed
    step()
