import torch
from numpy import ones
from convert import numpy
rows = [ones((2, 3)) for _ in range(8)]
print(numpy(torch.ones(1)))
np = 8
print(torch.tensor(rows).shape, np)
