"""The hoisted read lands above its nonlocal statement."""
import tensorflow as tf
def outer():
    w = tf.ones([2])
    def run():
        for step in range(6):
            nonlocal w
            print(tf.square(w) * step)
    run()
outer()
