"""Slices made before the loop are assigned in it."""
import tensorflow as tf
v = tf.Variable([1.0, 2.0])
cell = v[0]
for step in range(6):
    print(tf.square(v))
    cell.assign(float(step))
