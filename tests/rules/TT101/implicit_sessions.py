"""`eval`, an op's `run` and a monitored session all run the graph."""

import tensorflow.compat.v1 as tf


def with_default(images):
    x = tf.placeholder(tf.float32)
    with tf.Session():
        for image in images:
            tf.nn.softmax(x).eval(feed_dict={x: image})  # expect: TT101
        for _ in range(100):
            tf.local_variables_initializer().run()  # expect: TT101


def with_supervisor(loss):
    with tf.train.Supervisor().managed_session() as sess:
        while sess.run(loss) > 0.1:
            sess.run(tf.train.AdamOptimizer().minimize(loss))  # expect: TT101
