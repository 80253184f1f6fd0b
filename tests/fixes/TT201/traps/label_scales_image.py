import numpy as np
import tensorflow as tf

dataset = tf.data.Dataset.from_tensor_slices((np.ones((6, 4, 3)), np.arange(6.0)))
print(list(dataset.map(lambda image, weight: image * weight).batch(2)))
