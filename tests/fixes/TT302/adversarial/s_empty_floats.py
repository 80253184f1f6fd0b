"""TT302: a slice of a list of floats, sometimes empty, as an array."""
import numpy as np
import tensorflow as tf

@tf.function
def scale(x, rate):
    return x * rate
rows = [np.ones(2, dtype=np.float32)]
for step in range(6):
    print(scale(tf.constant(np.array(rows[:step])), step / 2))
