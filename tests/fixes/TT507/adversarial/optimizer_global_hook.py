"""A global step hook runs under the new no_grad."""
import torch
torch.manual_seed(0)
net = torch.nn.Linear(4, 2).eval()
crit = torch.nn.MSELoss()
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
from torch.optim.optimizer import register_optimizer_step_pre_hook
opt = torch.optim.SGD(net.parameters(), lr=0.1)
w = torch.ones(1, requires_grad=True)
def hook(o, a, k):
    print(w * 2)
register_optimizer_step_pre_hook(hook)
for x, y in batches:
    score, _ = net(x).sum().item(), opt.step()
print(score)
