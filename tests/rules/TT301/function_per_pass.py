"""Each pass compiles a different function or layer."""

import tensorflow as tf


def benchmark(functions, x):
    for function in functions:
        tf.function(function)(x)  # expect: TT301 dismissed


def inspect(model: tf.keras.Model, x):
    for layer in model.layers:

        @tf.function  # expect: TT301 dismissed
        def forward(value):
            return layer(value)

        x = forward(x)


def by_name(names, x):
    for name in names:
        tf.function(getattr(tf.math, name))(x)  # expect: TT301 dismissed
