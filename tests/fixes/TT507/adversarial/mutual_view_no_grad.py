"""TT507 outputs are written through a view whose base was detached from it."""
import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(0)
net = nn.Linear(4, 2)
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
net.eval()
row = torch.zeros(3, 2)
outs = []
for x, y in batches:
    outs.append(net(x))
for out in outs:
    table = row.detach()
    row = table[:]
    row.copy_(out)
print(table)
