"""A list that an op takes is stacked along the first axis."""
import tensorflow as tf


ds = tf.data.Dataset.range(8)
ds.map(lambda x: tf.cast([x, x + 1], tf.float32)).batch(4)
