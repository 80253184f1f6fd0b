"""The last bit of a logarithm depends on its tensor's length, and `floor` shows it."""
import tensorflow as tf

ds = tf.data.Dataset.from_tensor_slices(2.0 ** tf.range(100.0)).map(lambda x: tf.floor(tf.math.log(x) / 0.6931471805599453)).batch(100)
print([float(tf.reduce_sum(b)) for b in ds])
