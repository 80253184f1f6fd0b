"""A module with a compiled `__call__` is traced anew for each number; a tensor shares one trace."""

import tensorflow as tf


class Embed(tf.keras.layers.Layer):
    @tf.function
    def call(self, position):
        return position * 2


class Plain(tf.Module):
    @tf.function
    def __call__(self, position):
        return position * 2


embed, plain = Embed(), Plain()
for n in range(100):
    plain(n)  # expect: TT302
    embed(tf.constant(n))
