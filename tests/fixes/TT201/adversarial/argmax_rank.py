import numpy as np
import tensorflow as tf
dataset = tf.data.Dataset.from_tensor_slices(np.ones((4, 1, 1, 1, 1, 1, 1, 2)))
print([tf.reduce_sum(b) for b in dataset.map(lambda x: tf.argmax(x, -1)).batch(2)])
