"""Hard-example mining. After the fix the data term gives no gradient, and nothing raises."""

import torch
from torch import nn

torch.manual_seed(0)
net = nn.Linear(4, 1)
optimizer = torch.optim.SGD(net.parameters(), lr=0.05)
criterion = nn.MSELoss()
samples = [torch.randn(1, 4) for _ in range(16)]
for epoch in range(40):
    losses = []
    for x in samples:
        loss = criterion(net(x), x[:, :1])
        losses.append(loss)
    hardest = sum(sorted(losses, reverse=True)[:4]) / 4
    optimizer.zero_grad()
    (hardest + 1e-4 * net.weight.pow(2).sum()).backward()
    optimizer.step()
print(f"final loss {hardest.item():.4f}")
