"""A Parameter subclass overrides a method that is modelled."""
import numpy as np
import torch
from torch import nn

torch.manual_seed(0)
net = nn.Linear(4, 2)
crit = nn.MSELoss()
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
net.eval()
outputs = []
for x, y in batches:
    outputs.append(net(x))
class P(nn.Parameter):
    def mul(self, other):
        print(other)
        return other


class M(nn.Module):
    def __init__(self):
        super().__init__()
        self.p = P(torch.ones(1))


for p in M().parameters():
    print(p.mul(outputs[0]).sum().item())
