"""v[i].assign lets only the slice escape, not the variable."""
import tensorflow as tf
v = tf.Variable([1.0, 2.0])
for step in range(6):
    print(tf.square(v))
    v[0].assign(float(step))
