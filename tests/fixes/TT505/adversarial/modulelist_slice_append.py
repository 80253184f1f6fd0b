"""A slice of a ModuleList loses the trait that append returns the list."""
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
class Show(nn.Module):
    def __init__(self, kept):
        super().__init__()
        self.kept = kept

    def forward(self):
        print(self.kept[0])

layers = nn.ModuleList([Show(history)])
for layer in layers[:1].append(Show(history)):
    layer()
