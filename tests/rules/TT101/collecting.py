"""A limit on the results collected is no cache."""
import tensorflow as tf


x = tf.placeholder(tf.float32)
w = tf.Variable(1.0)
loss = tf.square(x * w)
train = tf.train.AdamOptimizer().minimize(loss)
sess = tf.Session()
out = []
for i in range(100000):
    if len(out) < 50000:
        out.append(sess.run(tf.argmax(loss)))  # expect: TT101
