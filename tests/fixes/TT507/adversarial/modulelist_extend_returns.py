"""ModuleList.extend returns the list; TT507 misses a cached activation."""
import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(0)
net = nn.Linear(4, 2)
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 2)
        self.history = []

    def forward(self, x):
        self.last = self.fc(x)
        return self.last


model = Net()
model.eval()
members = nn.ModuleList().extend([model])
outs = []
for x, y in batches:
    outs.append(model(x))
for m in members:
    print(m.last)
