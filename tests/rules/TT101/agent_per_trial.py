"""Each trial builds an agent with its own graph and session, then runs it."""

import tensorflow.compat.v1 as tf


class Agent:
    def __init__(self, width):
        self.graph = tf.Graph()
        with self.graph.as_default():
            self.state = tf.placeholder(tf.float32, [None, 4])
            self.q = tf.matmul(self.state, tf.Variable(tf.zeros([4, width])))
            self.sess = tf.Session()
            self.sess.run(tf.global_variables_initializer())

    def act(self, state):
        return self.sess.run(self.q, {self.state: state})


def search(widths, states):
    for width in widths:
        agent = Agent(width)
        for state in states:
            agent.act(state)
