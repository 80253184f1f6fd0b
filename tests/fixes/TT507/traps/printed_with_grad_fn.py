import torch

net = torch.nn.Linear(4, 2).eval()
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
outputs = []
for x, _ in batches:
    outputs.append(net(x).relu())  # Kept.
print(torch.cat(outputs))
