"""The sure append goes to a comprehension's variable of the same name."""
import numpy as np
import torch

np.random.seed(0)
splits = []
for count in (8, 0):
    rows = []
    splits.append(rows)
    for _ in range(count):
        rows.append(np.ones(3, dtype=np.float32))
    [rows.append(np.ones(3, dtype=np.float32)) for rows in (splits[0],)]
    print(torch.tensor(rows))
