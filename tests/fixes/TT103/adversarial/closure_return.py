"""A closure reads the whole after an early return."""
import tensorflow as tf
def collect(limit):
    rows = tf.zeros([0])
    def total():
        return tf.reduce_sum(rows)
    for step in range(20):
        rows = tf.concat([rows, tf.fill([1], 0.5 * step)], 0)
        if step == limit:
            return total
    return total
print(collect(12)())
