"""A test of a mode comes round again."""
import tensorflow as tf


x = tf.placeholder(tf.float32)
w = tf.Variable(1.0)
loss = tf.square(x * w)
train = tf.train.AdamOptimizer().minimize(loss)
sess = tf.Session()


def go(batches):
    for phase, b in batches:
        if phase == "train":
            sess.run(tf.assign(w, b))  # expect: TT101
