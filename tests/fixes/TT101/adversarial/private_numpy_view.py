"""A private method gives a tensor's own memory."""
import tensorflow as tf

w = tf.constant([1.0, 2.0]) * 2
view = w._numpy()
for step in range(6):
    print(tf.reduce_sum(w))
    view += 1
