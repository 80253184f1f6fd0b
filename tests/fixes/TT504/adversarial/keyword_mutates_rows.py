import numpy as np
import torch
rows = [np.ones(3) for _ in range(8)]
def finish():
    rows.append(np.zeros(3))
    return torch.float32
print(torch.tensor(rows, dtype=finish()).shape)
