"""A helper updates a row through a slice."""
import tensorflow as tf
table = tf.Variable(tf.zeros([6, 2]))
def put(i, value):
    row = table[i]
    row.assign(value)
for step in range(6):
    print(tf.nn.softmax(table))
    put(step, [1.0, 2.0])
