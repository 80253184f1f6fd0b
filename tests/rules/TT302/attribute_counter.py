"""One attribute is a Python counter, the other a variable."""

import tensorflow as tf


class Agent:
    def __init__(self):
        self.steps, self.clock, self.gamma = 0, tf.Variable(0), 0.99
        self.update = tf.function(self._update)

    def _update(self, value): ...
    def learn(self):
        self.steps += 1
        self.clock.assign_add(1)
        self.update(self.steps)  # expect: TT302
        self.update(self.clock)
        self.update(self.gamma)
        self._update(self.steps)


agent = Agent()
while True:
    agent.learn()
