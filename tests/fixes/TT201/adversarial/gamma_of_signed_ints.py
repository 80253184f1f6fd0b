"""A negative pixel becomes NaN, which a batch converts to another int."""
import numpy as np
import tensorflow as tf

images = np.arange(192).reshape(16, 2, 2, 3).astype(np.int16) - 90
print(list(tf.data.Dataset.from_tensor_slices(images).map(lambda x: (tf.image.adjust_gamma(x, 0.5), tf.image.adjust_saturation(x, 3.0), tf.image.adjust_hue(x, 0.3))).batch(16)))
