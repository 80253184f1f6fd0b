"""The kept losses reach backward through a default argument."""

import torch
from torch import nn

torch.manual_seed(0)
net = nn.Linear(4, 1)
crit = nn.MSELoss()
batches = [torch.randn(3, 4) for _ in range(8)]
history = []


def total(terms=history):
    return sum(terms) + net.weight.sum()


for x in batches:
    loss = crit(net(x), x[:, :1])
    history.append(loss)
total().backward()
print(net.weight.grad)
