"""The sure append goes to a parameter of the same name, an older list of the same site."""
import numpy as np
import torch

np.random.seed(0)
def pad(rows):
    rows.append(np.ones(3, dtype=np.float32))


splits = []
for count in (8, 0):
    rows = []
    splits.append(rows)
    for _ in range(count):
        rows.append(np.ones(3, dtype=np.float32))
    pad(splits[0])
    print(torch.tensor(rows))
