"""A batch converts NaN to another int than a single element does."""
import numpy as np
import tensorflow as tf

values = np.array([np.nan, np.inf, -5.0, 300.0] * 16).astype(np.float32)
dataset = tf.data.Dataset.from_tensor_slices(values).map(lambda x: (tf.saturate_cast(x, tf.uint8), tf.saturate_cast(x, tf.int16), tf.image.convert_image_dtype(x, tf.uint8, saturate=True))).batch(64)
print(list(dataset))
