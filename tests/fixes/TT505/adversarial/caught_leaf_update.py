import torch
from torch import nn
torch.manual_seed(0)
net = nn.Linear(4, 2)
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
net.eval()
budget = torch.zeros(2, requires_grad=True)
for x, y in batches:
    try:
        budget += net(x).sum(0)
    except RuntimeError:
        pass
print(budget.tolist())
