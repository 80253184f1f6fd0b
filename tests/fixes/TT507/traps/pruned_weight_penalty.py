"""Pruning recomputes weight in each forward pass. Made under no_grad, it takes no gradient."""

import torch
from torch import nn
from torch.nn.utils import prune

torch.manual_seed(0)

batches = [torch.randn(3, 4) for _ in range(8)]
net = nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Linear(8, 2))
prune.l1_unstructured(net[0], "weight", 0.5)
net.eval()
outs = []
for x in batches:
    outs.append(net(x))
print(round(torch.cat(outs).sum().item(), 4))
penalty = net[0].weight.abs().sum()
(penalty + net(batches[0]).sum()).backward()
print(net[0].weight_orig.grad.abs().sum().item())
