"""PyTorch writes to a tensor, through an array from a function that has no model."""
import numpy as np
import tensorflow as tf
import torch

w = tf.constant([1.0, 2.0]) * 2
shared = torch.from_numpy(np.ravel(w))
for step in range(6):
    print(tf.reduce_sum(w))
    shared += 1
