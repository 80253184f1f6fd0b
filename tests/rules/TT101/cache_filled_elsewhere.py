"""The test and the store of a cache are in different methods, or live in a graph collection."""
import tensorflow.compat.v1 as tf


class Scorer:
    def __init__(self, sess, logits):
        self.sess, self.logits = sess, logits
        self.graphs, self.heads, self.shape, self.fresh = {}, [], None, True

    def construct(self, key):
        self.graphs[key] = tf.nn.top_k(self.logits, key)  # expect: TT101 dismissed

    def warm_up(self):
        self.sess.run(tf.local_variables_initializer())  # expect: TT101 dismissed
        self.fresh = False

    def score(self, key, depth, shape):
        if self.fresh:
            self.warm_up()
        if key not in self.graphs:
            self.construct(key)
        if len(self.heads) <= depth:
            self.heads.append(tf.tanh(self.logits))  # expect: TT101 dismissed
        if shape != self.shape:
            self.shape = shape
            self.shaped = tf.reshape(self.logits, shape)  # expect: TT101 dismissed
        if len(tf.get_collection("mode")) == 0:
            tf.add_to_collection("mode", tf.constant(True))  # expect: TT101 dismissed
        return self.sess.run([self.graphs[key], tf.argmax(self.logits)])  # expect: TT101


def serve(logits, requests):
    scorer = Scorer(tf.Session(), logits)
    for key, depth, shape in requests:
        scorer.score(key, depth, shape)
