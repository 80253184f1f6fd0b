import torch
from torch import nn
torch.manual_seed(0)
net = nn.Linear(4, 2)
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
criterion, total = nn.L1Loss(), 0
for x, y in batches:
    total = total + criterion(net(x), y)
class Report:
    def run(self):
        def __show():
            print(total)
        _Report__show()
Report().run()
