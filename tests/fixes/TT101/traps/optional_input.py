import tensorflow as tf


def show(weights=None):
    for step in range(6):
        if weights is not None:
            print(tf.square(weights) + step)
    print(weights)


show(tf.ones(2))
show()
