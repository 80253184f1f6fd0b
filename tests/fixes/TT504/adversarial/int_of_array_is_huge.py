import numpy as np
import torch
count = int(np.exp(np.full(2, 60.0)).sum())
rows = [np.array([count, n]) for n in range(8)]
print(torch.tensor(rows, dtype=torch.float32))
