"""Rows made from list * NumPy int get a wrong static shape."""
import numpy as np
import torch

np.random.seed(0)
counts = np.array([0, 0, 0])
rows = [np.array([0.0, 0.0, 1.0, 1.0] * n, dtype=np.float32).reshape(-1, 4) for n in counts]
print(torch.tensor(rows).shape)
