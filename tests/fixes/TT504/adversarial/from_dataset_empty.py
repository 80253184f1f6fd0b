"""PyTorch drops the axes after an empty one in a list, and keeps them in an array."""
import random
import numpy as np
import tensorflow as tf
import torch

rows = [row.numpy() for row in tf.data.Dataset.from_tensor_slices(np.zeros((3, random.randint(0, 0), 2)))]
print(torch.Tensor(rows).shape)
