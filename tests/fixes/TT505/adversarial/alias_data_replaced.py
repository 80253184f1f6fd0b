"""The base of an identity view gets new data."""
import torch
torch.manual_seed(0)
net = torch.nn.Linear(4, 2)
crit = torch.nn.MSELoss()
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
history = []
for x, y in batches:
    raw = crit(net(x), y)
    loss = raw.float()
    history.append(loss)
    raw.data = raw.data.clamp(max=0.5)
print([h.item() for h in history])
