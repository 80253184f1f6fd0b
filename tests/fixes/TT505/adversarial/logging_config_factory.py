"""logging.config calls a function of the script by its dotted name."""
import logging.config
import torch
torch.manual_seed(0)
net = torch.nn.Linear(4, 2)
crit = torch.nn.MSELoss()
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
history = []
for x, y in batches:
    loss = crit(net(x), y)
    history.append(loss)
def handler():
    print(history[0])
    return logging.NullHandler()
logging.config.dictConfig({"version": 1, "handlers": {"h": {"()": "__main__.handler"}}})
