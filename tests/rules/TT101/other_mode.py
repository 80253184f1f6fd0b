"""Code that serves tensors and arrays, or both modes, builds nothing in the mode that runs."""
import numpy as np
import tensorflow.compat.v1 as tf


def is_last(kind):
    if tf.is_tensor(kind):
        return tf.equal(kind, 2)  # expect: TT101 dismissed
    return np.equal(kind, 2)


def play(sess, action, env, eager):
    for _ in range(100):
        if eager:
            chosen = tf.argmax(action)  # expect: TT101 dismissed
        else:
            chosen = sess.run(action)
        is_last(env.step(chosen))


def with_retries(sess, loss):
    for _ in range(10):
        try:
            return sess.run(tf.reduce_mean(loss))
        except tf.errors.UnavailableError:
            print("again")
    return None
