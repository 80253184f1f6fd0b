"""A target network is synchronised with new assignments all through training."""

import tensorflow.compat.v1 as tf


class Agent:
    def __init__(self, online, target):
        self.sess = tf.Session()
        self.pairs = list(zip(target, online, strict=True))
        self.copy = [tf.assign(old, new) for old, new in self.pairs]

    def sync_slowly(self):
        self.sess.run([tf.assign(old, new) for old, new in self.pairs])  # expect: TT101

    def sync(self):
        self.sess.run(self.copy)

    def learn(self, episodes):
        for _ in range(episodes):
            self.sync()
            self.sync_slowly()
