import tensorflow as tf


def products(count):
    weights = tf.ones((2, 3))
    return [tf.matmul(weights, weights) for _ in range(count)]


print(products(int("0")))
