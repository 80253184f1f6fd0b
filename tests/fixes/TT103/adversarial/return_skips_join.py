"""The parts do not fit, and the `return` would skip their join."""
import tensorflow as tf

def collect():
    rows = tf.zeros([0, 2])
    for step in range(12):
        rows = tf.concat([rows, tf.ones([1, 3])], 0)
        if step == 11:
            return None
    return rows
print(collect())
