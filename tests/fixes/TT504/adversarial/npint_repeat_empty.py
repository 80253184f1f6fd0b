"""list * NumPy int is modelled as an array of length 1, so the list counts as filled."""
import numpy as np
import torch

np.random.seed(0)
counts = np.array([0, 2])
rows = [np.ones(3) * v for v in [0.5] * counts[0]]
rows = [np.ones(3) for v in [0.5] * counts[0]]
print(torch.tensor(rows))
