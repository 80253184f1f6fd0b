"""An import in one handler counts as done in the next."""
from torch import nn, ones
net = nn.Linear(4, 2).eval()
batches = [ones(3, 4) for _ in range(8)]
def run():
    for x in batches:
        net(x)
try:
    size = int("x")
except KeyError:
    import torch
except ValueError:
    for x in batches:
        out = net(x)
print("done")
