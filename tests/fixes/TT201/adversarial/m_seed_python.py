"""TT201: set_random_seed reseeds Python's draw."""
import random
import keras
import numpy as np
import tensorflow as tf
random.seed(0)
ds = tf.data.Dataset.from_tensor_slices(np.arange(8.0).reshape(4, 2))
ds = ds.map(lambda v: v * random.random())
keras.utils.set_random_seed(3)
ds = ds.batch(4)
print(ds.element_spec, list(ds))
