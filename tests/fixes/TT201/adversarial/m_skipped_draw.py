"""TT201: a continue between map and batch now skips the trace's Python draw."""
import random
import numpy as np
import tensorflow as tf
random.seed(0)
for size in range(3):
    ds = tf.data.Dataset.from_tensor_slices(np.ones((4, 2)))
    ds = ds.map(lambda x: x * random.random())
    if size == 0:
        continue
    ds = ds.batch(size)
    print(list(ds))
