"""PyTorch refuses these inputs only while it records a graph."""
import torch

net = torch.nn.Linear(4, 2).eval()
with torch.inference_mode():
    batches = [torch.randn(3, 4) for _ in range(8)]
outputs = []
for x in batches:
    outputs.append(net(x))
print(len(outputs))
