"""Division by a constant becomes a product, which may fall just short of a whole number."""
import tensorflow as tf

@tf.function
def bucket(x, width):
    return tf.floor(x / tf.cast(width, tf.float32))
for width in range(40, 62):
    print(bucket(tf.constant([41.0, 47.0, 55.0, 61.0]), width))
