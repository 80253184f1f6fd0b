import torch


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = torch.nn.Linear(4, 2)

    def forward(self, x):
        self.hidden = self.fc(x)
        return self.hidden.relu()


net = Net().eval()
for _ in range(8):
    print(net(torch.randn(3, 4)))
net.hidden.sum().backward()
print(net.fc.weight.grad)
