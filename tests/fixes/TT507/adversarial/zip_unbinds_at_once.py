import torch
from torch import nn
torch.manual_seed(0)
net = nn.Linear(4, 2)
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
net.eval()
w = torch.ones(3, requires_grad=True)
scaled = w * 2
for x, y in batches:
    pairs = zip(net(x).tolist(), scaled)
penalty = w.sum()
for row, weight in pairs:
    penalty = penalty + weight * row[0]
penalty.backward()
print(w.grad)
