"""A module in a folder imports a name that exists beside it and at the root."""
import torch
torch.manual_seed(0)
net = torch.nn.Linear(4, 2)
crit = torch.nn.MSELoss()
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
from steps import finish
history = []
for x, y in batches:
    loss = crit(net(x), y)
    history.append(loss)
finish.run(history)
