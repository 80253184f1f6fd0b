"""An attribute keeps the function; a plain property does not."""

import functools
import tensorflow as tf


class Runner:
    def __init__(self):
        self.step = self.short = self.train_function = None

    def body(self): ...
    @functools.cached_property
    def kept(self):
        return tf.function(self.body)  # expect: TT301 dismissed

    @property
    def fresh(self):
        return tf.function(self.body)  # expect: TT301

    def make_train_function(self, force=False):
        if self.train_function is not None and not force:
            return self.train_function
        self.train_function = tf.function(self.body)  # expect: TT301 dismissed
        return self.train_function

    def run(self):
        if not self.step:
            self.step = tf.function(self.body)  # expect: TT301 dismissed
        self.short = self.short or tf.function(self.body)  # expect: TT301 dismissed
        if getattr(self, "late", None) is None:
            self.late = tf.function(self.body)  # expect: TT301 dismissed
        return self.step(), self.short(), self.late(), self.kept(), self.fresh(), self.make_train_function()()


runner = Runner()
for _ in range(100):
    runner.run()
