import operator

import torch

net = torch.nn.Linear(4, 2).eval()
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
outputs = []
for x, _ in batches:
    outputs.append(net(x))
operator.methodcaller("backward")(torch.cat(outputs).sum())
print(net.weight.grad)
