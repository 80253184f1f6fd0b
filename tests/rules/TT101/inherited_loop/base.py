"""The base class owns the session and the loop."""

import tensorflow.compat.v1 as tf


class Trainer:
    def __init__(self):
        self.sess = tf.Session()
        self.rate = tf.Variable(0.1)

    def fit(self):
        for epoch in range(100):
            self.sess.run(self.rate)
            self.end_epoch(epoch)

    def end_epoch(self, epoch):
        pass
