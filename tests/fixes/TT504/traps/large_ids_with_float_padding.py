"""One float row makes NumPy round all the 64-bit ids."""

import numpy as np
import torch

torch.manual_seed(0)
rows = []
for i in range(6):
    rows.append(np.array([2**60 + i, 1], dtype=np.int64))
rows.append(np.zeros(2))
print(torch.LongTensor(rows).tolist())
