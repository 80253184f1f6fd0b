"""A generator over a tensor of indices, with backward out of sight."""
import torch
torch.manual_seed(0)
net = torch.nn.Linear(4, 2)
crit = torch.nn.MSELoss()
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
X, Y = torch.randn(8, 4), torch.randn(8, 2)
total = sum(crit(net(X[i.item()]), Y[i.item()]) for i in torch.arange(8))
step = "backward"
getattr(total, step)()
print(net.weight.grad)
