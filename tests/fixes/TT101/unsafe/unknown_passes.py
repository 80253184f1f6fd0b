import tensorflow as tf


def show(steps):
    weights = tf.constant([1.0, 2.0])
    for step in steps:
        print(tf.square(weights) + step)


show(range(len(__name__)))
