"""PyTorch refuses to give a graph to one of several views."""
import torch

net = torch.nn.Linear(4, 2)
total, count = torch.zeros(2)
for x in [torch.randn(3, 4) for _ in range(8)]:
    loss = net(x).sum()
    loss.backward(retain_graph=True)
    total += loss
print(total.item())
