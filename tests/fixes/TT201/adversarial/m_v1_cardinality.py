"""TT201: a v1 map hides the cardinality."""

import tensorflow.compat.v1 as tf
ds = tf.data.Dataset.range(10)
ds = ds.map(lambda x: x * 2)
print(ds.cardinality())
ds = ds.batch(4)
print(list(ds))
