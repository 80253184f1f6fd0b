"""Two abstract tensors view each other, so _sharing_graph reads the CUT of the wrong one."""
import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(0)
net = nn.Linear(4, 2)
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
flat = torch.zeros(1)
for x, y in batches:
    loss = F.mse_loss(net(x), y)
    acc = flat.detach()
    flat = acc.view(-1)
    flat += loss
print(acc)
