"""A generator reads the list before it is filled."""
import numpy as np
import torch
rows = []
def snapshots():
    while True:
        yield torch.tensor(rows)
stream = snapshots()
print(next(stream).dtype)
for _ in range(8):
    rows.append(np.ones(3, dtype=np.float32))
print(next(stream).dtype)
