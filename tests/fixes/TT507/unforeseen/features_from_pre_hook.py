"""A forward pre-hook keeps features that are trained on later."""

import torch
from torch import nn

torch.manual_seed(0)
batches = [torch.randn(3, 4) for _ in range(8)]
net = nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Linear(8, 2))
seen = []
net[2].register_forward_pre_hook(lambda m, i: seen.append(i[0]))
net.eval()
outs = []
for x in batches:
    outs.append(net(x))
print(round(torch.cat(outs).sum().item(), 4))
torch.cat(seen).sum().backward()
print(net[0].weight.grad.sum().item())
