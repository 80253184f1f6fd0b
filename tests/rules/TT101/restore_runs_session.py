"""Restoring a checkpoint runs the session."""
import tensorflow as tf
import glob


x = tf.placeholder(tf.float32)
w = tf.Variable(1.0)
loss = tf.square(x * w)
train = tf.train.AdamOptimizer().minimize(loss)
sess = tf.Session()

for c in glob.glob("*"):
    tf.train.Saver().restore(sess, c)  # expect: TT101
