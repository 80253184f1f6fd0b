"""A kept trace returns the same constant each time, and PyTorch writes to it."""
import numpy as np
import tensorflow as tf
import torch

for step in range(6):
    @tf.function
    def start():
        return tf.zeros([2])
    shared = torch.from_numpy(np.asarray(start()))
    shared += 1
    print(shared)
