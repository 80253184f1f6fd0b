import numpy as np
import torch
rows = [np.zeros((0, 3)).reshape(-2, 3) for _ in range(8)]
print(torch.tensor(rows).shape)
