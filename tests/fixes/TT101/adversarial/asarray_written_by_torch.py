"""PyTorch writes to a tensor of TensorFlow's, through a read-only array."""
import numpy as np
import tensorflow as tf
import torch

weights = tf.constant([1.0, 2.0]) * 2
shared = torch.from_numpy(np.asarray(weights))
for step in range(6):
    print(tf.reduce_sum(weights))
    shared += 1
