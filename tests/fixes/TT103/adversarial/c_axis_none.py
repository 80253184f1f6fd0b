"""TT103: the axis is None where no pass joins."""
import tensorflow as tf
def grow(count, axis):
    rows = tf.zeros([0])
    for step in range(count):
        rows = tf.concat([rows, tf.fill([1], 1.0 * step)], axis)
    return rows
print(grow(20, 0), grow(0, None))
