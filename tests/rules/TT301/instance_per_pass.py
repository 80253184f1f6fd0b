"""Each new instance owns variables, so it needs its own trace."""

import tensorflow as tf


class Learner:
    def __init__(self):
        self.weight = tf.Variable(0.0)
        self.step = tf.function(self.update)  # expect: TT301 dismissed

    def update(self):
        self.weight.assign_add(1.0)


for _ in range(100):
    learner = Learner()
    for _ in range(1000):
        learner.step()
