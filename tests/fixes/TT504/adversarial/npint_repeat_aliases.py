"""The rows of list * NumPy int are not the list's arrays, so reshaping one is missed."""
import numpy as np
import torch

np.random.seed(0)
row = np.ones(4)
rows = [row, row]
for each in [row] * np.array([1])[0]:
    each.resize((0, 4), refcheck=False)
print(torch.tensor(rows).shape)
