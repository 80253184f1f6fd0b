import torch
from numpy import ones
def batch():
    rows = [ones((2, 3)) for _ in range(8)]
    return torch.tensor(rows)
from settings import *
print(batch().shape)
