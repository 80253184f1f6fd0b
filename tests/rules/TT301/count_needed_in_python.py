"""A count that Python needs cannot become a tensor."""
import tensorflow as tf


for depth in range(1, 20):

    @tf.function  # expect: TT301 note
    def f(x):
        return tf.stack([x] * depth)

    f(tf.ones(1))
