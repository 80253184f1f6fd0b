"""A callback reads a module's variable before its final value."""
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
import box

box.items.append(history[-1])
import summary
