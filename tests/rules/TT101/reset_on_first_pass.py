"""A graph that is replaced only on the first pass grows on the others."""
import tensorflow as tf


x = tf.placeholder(tf.float32)
w = tf.Variable(1.0)
loss = tf.square(x * w)
train = tf.train.AdamOptimizer().minimize(loss)
sess = tf.Session()


def build():
    tf.reset_default_graph()


for e in range(1000):
    if e == 0:
        build()
    sess.run(tf.assign(w, e))  # expect: TT101
