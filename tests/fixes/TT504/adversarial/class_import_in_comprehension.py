import torch
from numpy import ones
rows = [ones((2, 3)) for _ in range(8)]
class Data:
    import numpy as np
    copies = [torch.tensor(rows) for _ in range(2)]
print(Data.copies[0].shape)
