"""Only the last of several calls of a helper passes the counter."""
import tensorflow as tf



@tf.function
def step(x, k):
    return x * k


def a(k):
    step(1.0, k)  # expect: TT302


def b(k):
    a(k)


def c(k):
    a(1)
    a(1)
    a(1)
    a(1)
    a(k)


for i in range(1000):
    c(i)
