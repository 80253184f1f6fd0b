"""The override that the base class's loop calls builds a node."""

import tensorflow.compat.v1 as tf
from base import Trainer


class Decaying(Trainer):
    def end_epoch(self, epoch):
        self.sess.run(self.rate.assign(0.9**epoch))  # expect: TT101


class Unrelated:
    def end_epoch(self, epoch):
        return tf.square(epoch)


Decaying().fit()
