"""PyTorch writes to a tensor, through a dataset's element."""
import numpy as np
import tensorflow as tf
import torch

w = tf.reshape(tf.range(64.0), [1, 64]) * 2
rows = tf.data.Dataset.from_tensor_slices(w)
for step in range(6):
    print(tf.reduce_sum(w))
    for row in rows.as_numpy_iterator():
        torch.from_numpy(np.ravel(row)).add_(1)
