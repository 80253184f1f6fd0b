"""The two TRY regions of one statement compare equal."""
import numpy as np
import torch
try:
    rows = []
    scale = float("n/a")
    rows.append(np.ones(3, dtype=np.float32))
except ValueError:
    print(torch.tensor(rows).dtype)
