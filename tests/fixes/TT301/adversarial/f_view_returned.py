"""TT301: a tuple holds a changing array."""
import numpy as np
import tensorflow as tf
w = np.zeros(2)
t = (w, 1)
for step in range(6):
    w += 1
    @tf.function
    def f(x):
        return x, t
    print(f(tf.fill([1], 1.0 * step)))
