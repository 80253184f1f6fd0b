"""Every way to create a `tf.function` counts."""

import functools
import tensorflow
import tensorflow.compat.v1 as tf
from tensorflow.compat import v2


def square(x):
    return x * x


jit = functools.partial(tf.function, jit_compile=True)
decorate = tf.function(reduce_retracing=True)
x = tf.ones([2])
for _ in range(100):
    tensorflow.function(square)(x)  # expect: TT301
    v2.function(func=square)(x)  # expect: TT301
    tf.function(lambda y: y + 1)(x)  # expect: TT301
    tf.function(jit_compile=True)(square)(x)  # expect: TT301
    jit(square)(x)  # expect: TT301
    decorate(square)(x)  # expect: TT301
