import sys
import torch
from numpy import ones
if len(sys.argv) > 1:
    import numpy as np
    np.random.seed(0)
else:
    print("no seed")
rows = [ones((2, 3)) for _ in range(8)]
print(torch.tensor(rows).shape)
