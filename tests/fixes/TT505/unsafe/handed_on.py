import pickle

import torch
import torch.nn.functional as F

net = torch.nn.Linear(4, 2)
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
total = 0
for x, y in batches:
    loss = F.mse_loss(net(x), y)
    loss.backward(retain_graph=True)
    total += loss
print(pickle.loads(pickle.dumps(total)).item())
