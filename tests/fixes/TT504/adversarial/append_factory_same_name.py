"""The sure append goes to a closure's variable of the same name."""
import numpy as np
import torch

np.random.seed(0)
def padder():
    rows = splits[0]
    return lambda: rows.append(np.ones(3, dtype=np.float32))


splits = []
for count in (8, 0):
    rows = []
    splits.append(rows)
    for _ in range(count):
        rows.append(np.ones(3, dtype=np.float32))
    padder()()
    print(torch.tensor(rows))
