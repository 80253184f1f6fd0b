"""Every improvement passes a test that also lets the first pass through."""
import tensorflow as tf


x = tf.placeholder(tf.float32)
w = tf.Variable(1.0)
loss = tf.square(x * w)
train = tf.train.AdamOptimizer().minimize(loss)
sess = tf.Session()
best = None
for i in range(1000):
    value = sess.run(loss)
    if best is None or value < best:
        best = value
        tf.train.Saver().save(sess, "a")  # expect: TT101
