"""PyTorch takes class weights only if they have no graph."""
import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(0)
net = nn.Linear(4, 2).eval()
batches = [torch.randn(3, 4) for _ in range(8)]
for x in batches:
    weights = net(x).abs().sum(0)
    print(F.cross_entropy(x[:, :2], torch.zeros(3).long(), weights).item())
