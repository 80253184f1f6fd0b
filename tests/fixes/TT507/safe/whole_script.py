import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.hidden, self.head = nn.Linear(4, 8), nn.Linear(8, 2)

    def forward(self, x):
        return self.head(F.relu(self.hidden(x)))


def accuracy(model, loader):
    model.eval()
    correct = 0
    for x, y in loader:
        _, predicted = torch.max(model(x), 1)
        correct += (predicted == y).sum().item()
    return correct / len(loader.dataset)


rows = torch.randn(64, 4)
loader = DataLoader(TensorDataset(rows, (rows[:, 0] > 0).long()), batch_size=8)
model = Net()
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
for epoch in range(3):
    model.train()
    for x, y in loader:
        optimizer.zero_grad()
        F.cross_entropy(model(x), y).backward()
        optimizer.step()
    print(f"{epoch}: {accuracy(model, loader):.3f}")
torch.save(model.state_dict(), "net.pt")
