"""A flag lets the creation happen once."""

import tensorflow as tf


class Agent:
    def __init__(self):
        self.ready = False

    def body(self): ...
    def build(self):
        self.step = tf.function(self.body)  # expect: TT301 dismissed
        self.ready = True

    def act(self):
        if not self.ready:
            self.build()
        return self.step()


agent = Agent()
for _ in range(100):
    agent.act()
