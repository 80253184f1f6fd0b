"""A cache whose key is new on every pass saves nothing."""
import tensorflow as tf
import glob


x = tf.placeholder(tf.float32)
w = tf.Variable(1.0)
loss = tf.square(x * w)
train = tf.train.AdamOptimizer().minimize(loss)
sess = tf.Session()

seen = set()
for f in glob.glob("*.jpg"):
    if f not in seen:
        seen.add(f)
        sess.run(tf.read_file(f))  # expect: TT101
