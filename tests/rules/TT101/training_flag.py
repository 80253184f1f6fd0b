"""A flag that the guarded code never clears is no cache."""
import tensorflow as tf


x = tf.placeholder(tf.float32)
w = tf.Variable(1.0)
loss = tf.square(x * w)
train = tf.train.AdamOptimizer().minimize(loss)
sess = tf.Session()


class A:
    def __init__(self):
        self.training = True

    def test(self):
        self.training = False

    def step(self, r):
        if self.training:
            sess.run(tf.assign(w, r))  # expect: TT101


a = A()
for i in range(1000):
    a.step(i)
