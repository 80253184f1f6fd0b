import numpy as np
import tensorflow as tf

shares = np.array([0.1, 0.3, 0.7])
dataset = tf.data.Dataset.from_tensor_slices(np.arange(96.0).reshape(32, 3))
dataset = dataset.map(lambda x: tf.floor(x * shares * 10.0)).batch(16)
print(list(dataset))
