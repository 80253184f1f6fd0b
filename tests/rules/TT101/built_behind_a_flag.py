"""A flag or a caught error lets the op be built on the first pass only."""

import tensorflow.compat.v1 as tf


class Model:
    built = False

    def build(self):
        self.output = tf.ones([4])
        self.built = True

    def predict(self, sess):
        if not self.built:
            self.build()
        return sess.run(self.output)

    def spread(self):
        try:
            return self._spread
        except AttributeError:
            self._spread = tf.math.reduce_std(self.output)
            return self._spread


model, first = Model(), True
with tf.Session() as sess:
    for _ in range(100):
        if first:
            sess.run(tf.global_variables_initializer())
            first = False
        model.predict(sess)
        sess.run(model.spread())
