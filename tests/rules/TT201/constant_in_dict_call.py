"""A constant output would lose its batch axis."""
import numpy as np
import tensorflow as tf


ds = tf.data.Dataset.from_tensor_slices((np.load("x.npy"), np.load("y.npy")))
ds.map(lambda x, y: dict(x=x / 2, y=y, weight=1.0)).batch(4)
