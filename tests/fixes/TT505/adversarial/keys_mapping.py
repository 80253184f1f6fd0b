"""A keys view escapes without its dictionary."""
import torch
torch.manual_seed(0)
net = torch.nn.Linear(4, 2)
crit = torch.nn.MSELoss()
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
log = {}
for i, (x, y) in enumerate(batches):
    log[i] = crit(net(x), y)
print(log.keys().mapping)
