import numpy as np
import tensorflow as tf

dataset = tf.data.Dataset.from_tensor_slices(np.arange(256, dtype=np.float32) + 1)
dataset = dataset.map(lambda x: tf.math.reciprocal(x) * x).batch(16).map(lambda x: tf.floor(x))
print(list(dataset))
