"""A flag comes round again."""
import tensorflow as tf



@tf.function
def step(x, k):
    return x * k


def go(env):
    for i in range(10000):
        s, done = env.step()
        if done == True:
            step(s, i)  # expect: TT302
