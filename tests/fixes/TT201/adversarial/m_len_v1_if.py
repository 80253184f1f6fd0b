"""TT201: the steps per epoch come from a v1 map's cardinality."""

import tensorflow.compat.v1 as tf
ds = tf.data.Dataset.range(9).map(lambda x: x + 1)
size = ds.cardinality()
ds = ds.batch(4)
print(size > 0, list(ds))
