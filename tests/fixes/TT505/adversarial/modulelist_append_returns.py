"""ModuleList.append returns the list, where the model of list.append gives None."""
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
        return self.fc(x)


model = Net()
members = nn.ModuleList().append(model)
for x, y in batches:
    loss = F.mse_loss(net(x), y)
    model.history.append(loss)
sum(members[0].history).backward()
print(net.weight.grad)
