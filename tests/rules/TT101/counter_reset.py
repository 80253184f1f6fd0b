"""A counter that is reset reaches its value again."""
import tensorflow as tf


x = tf.placeholder(tf.float32)
w = tf.Variable(1.0)
loss = tf.square(x * w)
train = tf.train.AdamOptimizer().minimize(loss)
sess = tf.Session()
bad = 0
for e in range(1000):
    sess.run(train)
    bad += 1
    if bad == 3:
        sess.run(tf.assign(w, 0.1))  # expect: TT101
        bad = 0
