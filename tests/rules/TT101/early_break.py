"""A `break` on the counter leaves few passes."""
import tensorflow as tf


x = tf.placeholder(tf.float32)
w = tf.Variable(1.0)
loss = tf.square(x * w)
train = tf.train.AdamOptimizer().minimize(loss)
sess = tf.Session()
for i in range(1000):
    if i >= 2:
        break
    sess.run(tf.argmax(loss))
