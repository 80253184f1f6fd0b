"""The kept graph keeps a hook's buffered file open; detaching flushes it."""
import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(0)
net = nn.Linear(4, 2)
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
def logger(i):
    f = open('log.txt', 'a')
    f.write('x')
    return lambda g: f.write('y') and None


history = []
for x, y in batches:
    out = net(x)
    out.register_hook(logger(1))
    loss = F.mse_loss(out, y)
    history.append(loss)
print(open('log.txt').read(), history[0].item())
