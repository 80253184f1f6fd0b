"""A model zeroes one row of its own variable in each pass."""
import tensorflow as tf
class Pruner:
    def __init__(self):
        self.w = tf.Variable(tf.ones([6, 2]))
    def prune(self, i):
        self.w[i, :].assign(tf.zeros([2]))
p = Pruner()
x = tf.ones([1, 6])
for i in range(6):
    print(tf.matmul(x, p.w))
    p.prune(i)
