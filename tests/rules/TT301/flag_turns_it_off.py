"""The loop's call takes the branch that compiles nothing."""

import tensorflow as tf


def predict(x, compile_first=False):
    def forward(y):
        return y * 2

    if compile_first:
        forward = tf.function(forward)
    return forward(x)


for _ in range(100):
    predict(tf.ones([2]), compile_first=False)
