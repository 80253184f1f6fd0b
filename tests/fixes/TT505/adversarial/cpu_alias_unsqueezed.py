"""The loss is another name of a tensor whose metadata changes later."""
import torch
torch.manual_seed(0)
net = torch.nn.Linear(4, 2)
crit = torch.nn.MSELoss()
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
history = []
for x, y in batches:
    loss = crit(net(x), y)
    history.append(loss.cpu())
    loss.unsqueeze_(0)
print([h.tolist() for h in history])
