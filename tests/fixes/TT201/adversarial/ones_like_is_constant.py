import numpy as np
import tensorflow as tf

dataset = tf.data.Dataset.from_tensor_slices(np.full((32, 3), 1e-8, np.float32))
dataset = dataset.map(lambda x: tf.exp(x) - tf.ones_like(x)).batch(16)
print(list(dataset))
