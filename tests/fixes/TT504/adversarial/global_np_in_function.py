import torch
from numpy import ones
def setup():
    global np
    np = 4
    print(np)
setup()
rows = [ones((2, 3)) for _ in range(8)]
print(torch.tensor(rows).shape)
