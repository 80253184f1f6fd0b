"""The sum of two ModuleLists loses the trait that extend returns the list."""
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
class Show(nn.Module):
    def __init__(self, kept):
        super().__init__()
        self.kept = kept

    def forward(self):
        print(self.kept[0])

both = nn.ModuleList([Show(outputs)]) + nn.ModuleList([])
for layer in both.extend([]):
    layer()
