import torch
from torch import nn
torch.manual_seed(0)
net = nn.Linear(4, 2)
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
net.eval()
w = torch.ones(1, requires_grad=True)
class Guard:
    def __del__(self):
        print(w * 2)
for x, y in batches:
    scores = Guard()
    scores = net(x)
    print(scores.argmax().item())
