"""Only a failed lookup reaches the code after the `try`."""
import tensorflow as tf


C = {}


def dbl(v):
    return v * 2


def get(k):
    try:
        return C[k]
    except KeyError:
        pass
    C[k] = f = tf.function(dbl)
    return f


for i in range(100):
    get("a")(tf.ones(1))
