"""A missing bias counts as a tensor, and a container hides its escape."""
import torch
torch.manual_seed(0)
net = torch.nn.Linear(4, 2)
crit = torch.nn.MSELoss()
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
plain = torch.nn.Linear(4, 2, bias=False)
spare = []
spare.append(plain.bias)
history = []
for i, (x, y) in enumerate(batches):
    loss = crit(net(x), y) if i else spare[0]
    history.append(loss)
print(len(history))
