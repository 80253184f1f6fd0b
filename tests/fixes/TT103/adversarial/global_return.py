"""A return leaves the loop, and skips the join of a global."""
import tensorflow as tf
rows = tf.zeros([0])
def fill(limit):
    global rows
    for step in range(20):
        if step == limit:
            return
        rows = tf.concat([rows, tf.fill([1], 0.5 * step)], 0)
fill(12)
print(rows)
