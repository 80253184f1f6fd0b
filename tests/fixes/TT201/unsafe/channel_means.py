import numpy as np
import tensorflow as tf

means = np.fromiter([0.4, 0.5, 0.6], float)
dataset = tf.data.Dataset.from_tensor_slices(np.arange(30.0).reshape(5, 2, 3))
print(list(dataset.map(lambda image: image - means).batch(2)))
