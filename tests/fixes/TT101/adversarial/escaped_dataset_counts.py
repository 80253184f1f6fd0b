"""An unknown consumer runs a map that updates the variable."""
import tensorflow as tf
seen = tf.Variable(0)
ds = tf.data.Dataset.range(4).map(lambda x: seen.assign_add(1))
for epoch in range(6):
    print(tf.square(seen))
    ds.reduce(0, lambda a, b: a + b)
