"""Layers made in the moved function and meanwhile swap names."""
import numpy as np
import keras
import tensorflow as tf
ds = tf.data.Dataset.from_tensor_slices(np.arange(24, dtype="float32").reshape(6, 4))
ds = ds.map(lambda x: keras.layers.Rescaling(0.5)(x))
head = keras.layers.Rescaling(2.0)
ds = ds.batch(4)
print(list(ds), head.name)
