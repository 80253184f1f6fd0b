import torch
from numpy import ones
rows = [ones((2, 3)) for _ in range(8)]
batch = torch.tensor(rows)
