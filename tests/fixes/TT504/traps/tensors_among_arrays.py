import numpy as np
import torch

weight = torch.ones(1, requires_grad=True)
rows = [np.ones(1) for _ in range(8)]
rows.append(weight * 2)
print(torch.tensor(rows))
