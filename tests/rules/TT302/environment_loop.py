"""Observations and rewards of an environment are of unknown type; the counter is not."""

import gym
import numpy as np
import tensorflow as tf


@tf.function
def learn(*values): ...


env = gym.make("CartPole-v1")
for episode in range(100):
    state, total = env.reset(), np.float32(0)
    for t in range(200):
        state, reward, done, _ = env.step(0)
        total += reward
        learn(state, total, bool(done))
        learn(state, t)  # expect: TT302
