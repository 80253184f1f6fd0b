import torch
from torch import nn
torch.manual_seed(0)
net = nn.Linear(4, 2)
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
head = nn.Sequential(nn.Flatten(), nn.ReLU(inplace=True)).eval()
features = [net(torch.randn(3, 5, 4)) for _ in range(2)]
outputs = []
for i in range(8):
    outputs.append(head(features[i % 2]))
print(torch.cat(outputs).sum().item())
