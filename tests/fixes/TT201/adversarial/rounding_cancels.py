import numpy as np
import tensorflow as tf

dataset = tf.data.Dataset.from_tensor_slices(np.arange(256, dtype=np.float32) + 1)
dataset = dataset.map(lambda x: (tf.exp(tf.math.log(x)) - x) * 1e7).batch(16)
print(list(dataset))
