"""A generator reads a module's variable before its final value."""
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
import box

box.items.append(outputs[0])
import summary
