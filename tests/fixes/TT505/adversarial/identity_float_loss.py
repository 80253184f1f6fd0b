import torch
from torch import nn
torch.manual_seed(0)
net = nn.Linear(4, 2)
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
post, criterion, history = nn.Identity(), nn.L1Loss(), []
for i, (x, y) in enumerate(batches):
    loss = criterion(net(x), y)
    loss.backward(retain_graph=True)
    if i == 7:
        loss = post(0.0)
    history.append(loss)
print([float(h) for h in history])
