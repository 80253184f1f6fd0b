"""TT202: reading ahead enters a filter that never gives more."""
import tensorflow as tf

def load(x):
    return tf.image.resize(tf.ones([2, 2, 1]) * tf.cast(x, tf.float32), (1, 1)), tf.random.uniform([]) * 0
ds = tf.data.Dataset.range(10**15).filter(lambda x: x < 5).map(load)
print(list(ds.take(5)))
