"""The try around an escaped function is not on its path."""
import functools
import torch
torch.manual_seed(0)
net = torch.nn.Linear(4, 2)
crit = torch.nn.MSELoss()
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
history = []
for x, y in batches:
    loss = crit(net(x), y)
    history.append(loss)
@functools.lru_cache(None)
def spread():
    for cell in torch.zeros(2):
        cell += history[0]
try:
    spread()
    print("spread")
except RuntimeError:
    print("refused")
