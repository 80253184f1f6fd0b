"""The element is the op's setting, and a batch of settings fails."""
import tensorflow as tf


ds = tf.data.Dataset.range(8)
img = tf.ones((4, 4, 3))
ds.map(lambda k: tf.image.adjust_brightness(img, tf.cast(k, tf.float32))).batch(4)
