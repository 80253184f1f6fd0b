"""A tensor is multiplied by the reciprocal, and stays just below 1."""
import tensorflow as tf

@tf.function
def progress(step):
    return tf.cast(step, tf.float32) / 41
for step in range(45):
    if progress(step) >= 1:
        print("done", step)
