import tensorflow as tf


def show(is_weighted):
    if is_weighted:
        weights = tf.ones(2)
    for step in range(6):
        if is_weighted:
            print(tf.square(weights) + step)
    print(is_weighted)


for flag in (True, False):
    show(flag)
