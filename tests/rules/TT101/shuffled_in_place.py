"""An array that is shuffled in place changes."""
import numpy as np
import tensorflow as tf


a = np.zeros(10)
for i in range(100):
    np.random.shuffle(a)
    print(tf.reduce_sum(a[:3]))
