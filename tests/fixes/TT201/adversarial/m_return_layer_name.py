"""TT201: an early return now skips a layer's automatic name."""
import keras
import numpy as np
import tensorflow as tf
def load(size):
    ds = tf.data.Dataset.from_tensor_slices(np.ones((4, 2)))
    ds = ds.map(lambda v: keras.layers.Rescaling(0.5)(v))
    if size == 0:
        return None
    ds = ds.batch(size)
    return ds
load(0)
print(list(load(2)))
print(keras.layers.Rescaling(2.0).name)
