"""Each pass of a test opens its own graph and session."""

import tensorflow as tf


class SquareTest(tf.test.TestCase):
    def test_sizes(self):
        for size in range(10):
            with self.session(graph=tf.Graph()) as sess:
                sess.run(tf.square(tf.ones([size])))
