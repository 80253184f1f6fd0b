"""A counter past 63 bits raises in a list and wraps in an array."""
import numpy as np
import torch

np.random.seed(0)
rows = []
n = 9223372036854775805
for _ in range(8):
    n += 1
    rows.append(np.array([n]))
try:
    print(torch.LongTensor(rows))
except Exception:
    print('too large')
