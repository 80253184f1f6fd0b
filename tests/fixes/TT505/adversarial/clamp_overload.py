"""PyTorch takes a tensor for a number only if it has no graph."""
import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(0)
net = nn.Linear(4, 2)
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
total = 0
for x, y in batches:
    loss = F.mse_loss(net(x), y)
    loss.backward(retain_graph=True)
    total += loss
print(torch.ones(2).clamp(total, 100.0).tolist())
