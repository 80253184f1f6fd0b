"""One no_grad object entered twice leaves gradients off; the new block turns them on again."""
import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(0)
net = nn.Linear(4, 2)
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
frozen = torch.no_grad()


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 2)

    def scale(self, x):
        with frozen:
            return x.abs().mean()

    def forward(self, x):
        with frozen:
            x = x / self.scale(x)
        return self.fc(x)


model = Net().eval()
outs = []
for x, y in batches:
    outs.append(model(x))
print(net(batches[0][0]))
