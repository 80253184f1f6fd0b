import torch
from torch import nn
torch.manual_seed(0)
net = nn.Linear(4, 2)
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(4, 2)
        self.state = self.layer(torch.ones(3, 4)) * 1
    def forward(self, x):
        self.state += self.layer(x)
        return self.state[0]
model = Net()
model.eval()
outputs = []
for x, y in batches:
    outputs.append(model(x))
print(torch.cat(outputs).tolist())
