"""TT103: with no pass the result is a copy, which ref() tells."""
import tensorflow as tf

def grow(start, n):
    rows = start
    for i in range(n):
        rows = tf.concat([rows, tf.ones([1]) * i], 0)
    return rows
start = tf.zeros([1])
for n in (0, 30):
    print(grow(start, n).ref() == start.ref())
