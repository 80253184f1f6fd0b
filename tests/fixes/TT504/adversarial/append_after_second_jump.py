import numpy as np
import torch
for n in range(3):
    if n == 0:
        continue
    rows = []
    if n == 2:
        break
    rows.append(np.ones(3))
print(torch.tensor(rows))
