"""A constant that is joined on has no batch axis."""
import numpy as np
import tensorflow as tf


ds = tf.data.Dataset.from_tensor_slices(np.zeros((8, 5), "int32"))
ds.map(lambda x: tf.concat([[1], x, [2]], axis=-1)).batch(4)
