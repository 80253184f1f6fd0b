"""A layer made in each trace draws from Python's seeded generator."""
import keras
import tensorflow as tf
import random
random.seed(0)
def run(n):
    for step in range(n):
        @tf.function
        def f(x):
            unused = keras.layers.Dense(1)
            return x * 2
        print(f(tf.fill([2], step)))
run(6)
print(random.random())
