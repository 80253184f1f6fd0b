"""An upper bound on the counter singles out the first pass."""
import tensorflow as tf


x = tf.placeholder(tf.float32)
w = tf.Variable(1.0)
loss = tf.square(x * w)
train = tf.train.AdamOptimizer().minimize(loss)
sess = tf.Session()
for i in range(1000):
    sess.run(train)
    if i < 1:
        tf.train.Saver().save(sess, "a")  # expect: TT101 note
