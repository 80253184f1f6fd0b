"""Only the last of several calls of a helper builds a node."""
import tensorflow as tf


x = tf.placeholder(tf.float32)
w = tf.Variable(1.0)
loss = tf.square(x * w)
train = tf.train.AdamOptimizer().minimize(loss)
sess = tf.Session()


def run(t, lr=None):
    if lr is not None:
        sess.run(tf.assign(w, lr))  # expect: TT101
    return sess.run(t)


for i in range(1000):
    run(loss)
    run(loss)
    run(loss)
    run(train, 0.1 * i)
