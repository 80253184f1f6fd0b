"""A constant that is stored into the output would lose its batch axis."""
import numpy as np
import tensorflow as tf


ds = tf.data.Dataset.from_tensor_slices((np.load("x.npy"), np.load("y.npy")))


def f(x, y):
    d = {"x": x / 2}
    d["w"] = tf.constant(1.0)
    return d, y


ds.map(f).batch(4)
