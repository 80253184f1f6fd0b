"""A caught AttributeError hands out the object."""
import torch
torch.manual_seed(0)
net = torch.nn.Linear(4, 2)
crit = torch.nn.MSELoss()
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
class Log:
    pass
log = Log()
log.history = []
for x, y in batches:
    log.history.append(crit(net(x), y))
try:
    log.best
except AttributeError as error:
    print(error.obj.history[0])
log.best = 0
