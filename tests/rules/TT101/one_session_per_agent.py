"""Every episode meets the same agents, so each agent's graph keeps growing."""
import tensorflow.compat.v1 as tf


class Agent:
    def __init__(self):
        self.sess = tf.Session()
        self.online, self.target = tf.Variable(1.0), tf.Variable(0.0)

    def learn(self):
        self.sess.run(tf.assign(self.target, self.online))  # expect: TT101


agents = [Agent() for _ in range(8)]
for _ in range(1000):
    for agent in agents:
        agent.learn()
