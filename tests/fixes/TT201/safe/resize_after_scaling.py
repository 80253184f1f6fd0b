import numpy as np
import tensorflow as tf

images = tf.data.Dataset.from_tensor_slices(np.ones((6, 4, 4, 1))).map(tf.square).cache()
print(list(images.map(lambda image: tf.image.resize(image, (2, 2))).batch(2)))
