import numpy as np
import tensorflow as tf
mask = np.ones((2, 1, 2, 1, 2))
dataset = tf.data.Dataset.from_tensor_slices(np.ones((4, 2, 2, 2, 2, 2)))
print([tf.reduce_sum(b) for b in dataset.map(lambda x: x * mask).batch(2)])
