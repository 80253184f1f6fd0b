"""A flag that is set under a further test is no first-time test."""
import tensorflow as tf



@tf.function
def step(x, k):
    return x * k


def go(env):
    done = False
    for t in range(1000):
        if not done:
            a = step(1.0, t)  # expect: TT302
            if env.step(a):
                done = True
