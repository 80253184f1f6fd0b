import tensorflow as tf
EARLY = False
weights = tf.constant([1.0, 2.0])
