import torch
from torch import nn
torch.manual_seed(0)
net = nn.Linear(4, 2)
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(10, 4)
        self.pool = nn.MaxPool1d(2)
    def forward(self, words):
        h = self.pool(self.embed(words).transpose(1, 2))
        flat = h.flatten(1)
        flat *= 0.5
        return h.sum(2) + flat.sum()
model = Net()
model.eval()
test_batches = [torch.randint(0, 10, (3, 6)) for _ in range(8)]
outputs = []
for words in test_batches:
    outputs.append(model(words))
print(torch.cat(outputs).abs().sum().item())
