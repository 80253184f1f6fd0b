"""The classic decorator builds each part of the model once."""

import functools
import tensorflow.compat.v1 as tf


def lazy_property(function):
    name = "_cache_" + function.__name__

    @property
    @functools.wraps(function)
    def wrapper(self):
        if not hasattr(self, name):
            setattr(self, name, function(self))
        return getattr(self, name)

    return wrapper


class Model:
    def __init__(self, logits):
        self.logits = logits

    @lazy_property
    def prediction(self):
        return tf.nn.softmax(self.logits)


model = Model(tf.ones([4]))
with tf.Session() as sess:
    for _ in range(100):
        sess.run(model.prediction)
