"""F.softmax calls a method of any object, and the result counts as a tensor."""
import torch
torch.manual_seed(0)
net = torch.nn.Linear(4, 2)
crit = torch.nn.MSELoss()
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
import torch.nn.functional as F
class Flat:
    def __len__(self):
        return 1
    def softmax(self, dim):
        return 1.0
history = []
for i, (x, y) in enumerate(batches):
    loss = crit(net(x), y) if i else F.softmax(Flat(), 0)
    history.append(loss)
print(len(history))
