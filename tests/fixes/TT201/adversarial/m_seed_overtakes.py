"""TT201: set_random_seed also seeds NumPy, and now precedes the trace's draw."""
import keras
import numpy as np
import tensorflow as tf
np.random.seed(0)
ds = tf.data.Dataset.from_tensor_slices(np.ones((8, 2)))
ds = ds.map(lambda x: x + np.random.rand(2))
keras.utils.set_random_seed(1)
ds = ds.batch(4)
print(list(ds))
