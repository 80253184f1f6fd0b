"""The memo is first filled under no_grad, so training no longer reaches the bias."""

import torch
from torch import nn

torch.manual_seed(0)
batches = [torch.randn(3, 4) for _ in range(8)]


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.a = nn.Linear(4, 2)
        self.memo = {}

    def forward(self, x):
        n = x.shape[0]
        if n not in self.memo:
            self.memo[n] = self.a.bias.repeat(n, 1)
        return x @ self.a.weight.t() + self.memo[n]


net = Net()
net.eval()
outs = []
for x in batches:
    outs.append(net(x))
print(round(torch.cat(outs).sum().item(), 4))
net.train()
net(batches[0]).sum().backward()
print(net.a.weight.grad, net.a.bias.grad)
