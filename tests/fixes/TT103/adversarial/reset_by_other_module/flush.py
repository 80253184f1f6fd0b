import tensorflow as tf
import collect
def every_five(step):
    if step % 5 == 0:
        collect.rows = tf.zeros([0])
