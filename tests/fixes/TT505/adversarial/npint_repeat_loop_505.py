"""A loop over list * NumPy int counts as certain and hides a binding."""
import numpy as np
import torch
from torch import nn

torch.manual_seed(0)
net = nn.Linear(4, 2)
crit = nn.MSELoss()
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
history = []
for x, y in batches:
    loss = crit(net(x), y)
    history.append(loss)
extra = np.array([0, 1])
box = {'h': history}
chosen = list(box.values())[0]
for _ in [0] * extra[0]:
    chosen = [crit(net(batches[0][0]), batches[0][1])]
print(chosen[0])
