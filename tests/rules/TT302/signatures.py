"""However the signature is given it converts numbers; `None` is no signature."""

import functools
import tensorflow as tf

SPEC = [tf.TensorSpec([], tf.int32)]
OPTIONS = {"input_signature": SPEC}


def body(n): ...


positional = tf.function(body, SPEC)
unpacked = tf.function(body, **OPTIONS)
partial = functools.partial(tf.function, input_signature=SPEC)(body)
concrete = tf.function(body).get_concrete_function(*SPEC)
without = tf.function(body, input_signature=None)
for n in range(100):
    positional(n)  # expect: TT302 dismissed
    unpacked(n)  # expect: TT302 dismissed
    partial(n)  # expect: TT302 dismissed
    concrete(n)
    without(n)  # expect: TT302
