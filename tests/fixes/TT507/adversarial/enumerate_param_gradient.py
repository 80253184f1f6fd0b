import torch
from torch import nn
torch.manual_seed(0)
net = nn.Linear(4, 2)
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
net.eval()
gains = nn.Parameter(torch.ones(3))
def scored(x):
    return enumerate(gains), net(x).sum().item()
for x, y in batches:
    numbered, score = scored(x)
for i, gain in numbered:
    print(gain)
