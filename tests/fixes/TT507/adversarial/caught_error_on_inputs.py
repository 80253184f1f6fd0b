"""A caught error that depends on grad mode, and on no result of the statement."""
import torch
torch.manual_seed(0)
net = torch.nn.Linear(4, 2).eval()
crit = torch.nn.MSELoss()
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
import torch.nn.functional as F
weight = torch.ones(4, requires_grad=True)
labels = torch.zeros(3).long()
def prior(x):
    try:
        F.cross_entropy(x, labels, weight=weight)
        return 1
    except RuntimeError:
        return 0
for x, y in batches:
    score = net(x).sum().item() + prior(x)
print(score)
