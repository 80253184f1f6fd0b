"""Values that do not fit raised before the fix, and wrap around after it."""

import numpy as np
import torch

torch.manual_seed(0)
rows = [np.full(4, 100.0 * i) for i in range(6)]
try:
    print(torch.tensor(rows, dtype=torch.uint8).tolist())
except (RuntimeError, ValueError):
    print("too large")
