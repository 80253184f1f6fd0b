"""The same certain loop hides that outputs are printed with grad_fn."""
import numpy as np
import torch
from torch import nn

torch.manual_seed(0)
net = nn.Linear(4, 2)
crit = nn.MSELoss()
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
net.eval()
outputs = []
for x, y in batches:
    outputs.append(net(x))
shown = outputs[0]
for _ in [0] * np.argmax(np.array([3, 1])):
    shown = 0
print(shown)
