"""A Parameter subclass takes over an operator."""
import numpy as np
import torch
from torch import nn

torch.manual_seed(0)
net = nn.Linear(4, 2)
crit = nn.MSELoss()
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
history = []
for x, y in batches:
    loss = crit(net(x), y)
    history.append(loss)
class P(nn.Parameter):
    def __rmul__(self, other):
        print(other)
        return other


class M(nn.Module):
    def __init__(self):
        super().__init__()
        self.p = P(torch.ones(1))


for p in M().parameters():
    print((history[0] * p).item())
