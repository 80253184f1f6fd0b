"""A `.numpy()` on a batch from elsewhere does not show eager mode."""
import tensorflow as tf


x = tf.placeholder(tf.float32)
w = tf.Variable(1.0)
loss = tf.square(x * w)
train = tf.train.AdamOptimizer().minimize(loss)
sess = tf.Session()


def go(loader):
    for b in loader:
        tf.train.Saver().save(sess, "a")  # expect: TT101
        sess.run(train, {x: b.numpy()})
