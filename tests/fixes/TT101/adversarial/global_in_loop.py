"""The hoisted read lands above its global statement."""
import tensorflow as tf
w = tf.ones([2])
def run():
    for step in range(6):
        global w
        print(tf.square(w) * step)
run()
