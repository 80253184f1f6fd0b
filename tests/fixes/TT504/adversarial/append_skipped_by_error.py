import numpy as np
import torch
try:
    rows = []
    size = int("many")
    rows.append(np.ones(3))
except ValueError:
    pass
print(torch.tensor(rows))
