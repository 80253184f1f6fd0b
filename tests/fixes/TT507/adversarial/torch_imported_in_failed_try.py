from torch import nn, ones, cat
try:
    threads = int("auto")
    import torch
except ValueError:
    pass
net = nn.Linear(4, 2).eval()
batches = [ones(3, 4) for _ in range(8)]
outputs = []
for x in batches:
    outputs.append(net(x))
print(len(cat(outputs)))
