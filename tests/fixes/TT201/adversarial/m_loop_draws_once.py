"""TT201: the map's function comes from a factory that draws, before a break."""
import numpy as np
import tensorflow as tf
np.random.seed(0)
def jitter():
    shift = np.random.rand(1)
    return lambda v: v + shift
for size in (2, 0):
    ds = tf.data.Dataset.from_tensor_slices(np.ones((4, 2)))
    ds = ds.map(jitter())
    if not size:
        break
    ds = ds.batch(size)
    print(list(ds))
print(np.random.rand(1))
