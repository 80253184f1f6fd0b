"""A helper that ends the program runs once."""
import numpy as np
import tensorflow as tf


x = tf.placeholder(tf.float32)
w = tf.Variable(1.0)
loss = tf.square(x * w)
train = tf.train.AdamOptimizer().minimize(loss)
sess = tf.Session()


def finish():
    tf.train.Saver().save(sess, "a")
    exit()


for i in range(1000):
    if np.isnan(sess.run(loss)):
        finish()
