"""The user is a generator whose own COMPUTE event is the iteration of a tensor."""
import torch
torch.manual_seed(0)
net = torch.nn.Linear(4, 2)
crit = torch.nn.MSELoss()
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
total = sum(crit(net(batches[int(i)][0]), batches[int(i)][1]) for i in torch.randperm(8))
print(total)
