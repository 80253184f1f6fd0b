"""The wrapped function is named above its global statement."""
import tensorflow as tf
def scale(x):
    return x * 2
def run():
    for step in range(6):
        global scale
        print(tf.function(scale)(tf.fill([2], step)))
run()
