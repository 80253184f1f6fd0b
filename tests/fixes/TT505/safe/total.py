import torch
import torch.nn.functional as F

net = torch.nn.Linear(4, 2)
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
optimizer = torch.optim.SGD(net.parameters(), lr=0.1)
total, history = 0, []
for x, y in batches:
    optimizer.zero_grad()
    loss = F.mse_loss(net(x), y)
    loss.backward()
    optimizer.step()
    total += loss * len(x)  # Weighted.
    history.append(loss)
print(f"{total / 24:.4f}", [each.item() for each in history], net.weight)
