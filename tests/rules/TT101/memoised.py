"""Ops built on first use and kept are built once."""

import functools
import tensorflow.compat.v1 as tf


class Model:
    def __init__(self, logits):
        self.logits, self.saver, self.ops = logits, None, {}

    @functools.cached_property
    def best(self):
        return tf.argmax(self.logits)  # expect: TT101 dismissed

    @property
    def worst(self):
        return tf.argmin(self.logits)  # expect: TT101

    def save(self, sess):
        if self.saver is None:
            self.saver = tf.train.Saver()  # expect: TT101 dismissed
        self.saver.save(sess, "model")

    def mean(self):
        if "mean" not in self.ops:
            self.ops["mean"] = tf.reduce_mean(self.logits)  # expect: TT101 dismissed
        return self.ops["mean"]

    def peak(self):
        if hasattr(self, "_peak"):
            return self._peak
        self._peak = tf.reduce_max(self.logits)  # expect: TT101 dismissed
        return self._peak


with tf.Session() as sess:
    model = Model(tf.ones([4]))
    for _ in range(100):
        sess.run([model.best, model.worst, model.mean(), model.peak()])
        model.save(sess)
