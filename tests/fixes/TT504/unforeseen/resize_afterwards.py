"""After the fix the tensor borrows NumPy's memory, and cannot grow."""

import numpy as np
import torch

torch.manual_seed(0)
rows = [np.ones(4) for i in range(6)]
t = torch.as_tensor(rows, dtype=torch.float64)
t.resize_(10, 4)
print(t.shape)
