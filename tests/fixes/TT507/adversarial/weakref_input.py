import weakref
import torch
from torch import nn
torch.manual_seed(0)
net = nn.Linear(4, 2)
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
net.eval()
outputs, refs = [], []
for x, y in batches:
    noisy = x + 1
    refs.append(weakref.ref(noisy))
    outputs.append(net(noisy))
print([r() is None for r in refs], len(outputs))
