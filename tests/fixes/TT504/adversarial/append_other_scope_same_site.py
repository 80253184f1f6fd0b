import numpy as np
import torch
import contextlib
with contextlib.suppress(ValueError):
    rows = []
    for n in range(8):
        size = int("three")
        rows.append(np.ones(3))
print(torch.tensor(rows))
