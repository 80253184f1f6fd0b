import numpy as np
import torch
from torch import nn

torch.manual_seed(0)
net = nn.Linear(4, 2)
crit = nn.MSELoss()
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]


def losses():
    history = []
    for x, y in batches:
        loss = crit(net(x), y)
        history.append(loss)
    return history


if __name__ == '__main__':
    print([each.item() for each in losses()])
