"""no_grad()(obj) is a function, which binds self as a class attribute."""
import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(0)
net = nn.Linear(4, 2)
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
class Show:
    def __call__(self, owner=None):
        if owner is not None:
            print(owner.history[0])


class Log:
    show = torch.no_grad()(Show())

    def __init__(self):
        self.history = []


log = Log()
for x, y in batches:
    loss = F.mse_loss(net(x), y)
    log.history.append(loss)
log.show()
