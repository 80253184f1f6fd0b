"""The caught error names the argument's type."""
import numpy as np
import torch

np.random.seed(0)
rows = [np.random.rand(2, 3) for _ in range(8)]
try:
    t = torch.FloatTensor(rows, requires_grad=True)
except TypeError as error:
    print(str(error)[:90])
