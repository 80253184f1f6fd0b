"""The warning about converting a tensor with a graph is part of the printed log."""
import logging, sys
import torch
torch.manual_seed(0)
net = torch.nn.Linear(4, 2)
crit = torch.nn.MSELoss()
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
logging.basicConfig(stream=sys.stdout, format="%(levelname)s")
logging.captureWarnings(True)
history = []
for x, y in batches:
    loss = crit(net(x), y)
    history.append(loss)
print(float(history[0]))
