"""A file in a folder has the name of a standard module that its neighbour imports."""
import torch
torch.manual_seed(0)
net = torch.nn.Linear(4, 2)
crit = torch.nn.MSELoss()
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
from tools import finish
history = []
for x, y in batches:
    loss = crit(net(x), y)
    history.append(loss)
finish.run(history)
