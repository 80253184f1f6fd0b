import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(0)
net = nn.Linear(4, 2)
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
history = []
for x, y in batches:
    loss = F.mse_loss(net(x), y)
    history.append(loss)
