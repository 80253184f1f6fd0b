"""A class that is only named in an annotation is built by reading dataclass fields."""
import dataclasses
import torch
torch.manual_seed(0)
net = torch.nn.Linear(4, 2)
crit = torch.nn.MSELoss()
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
history = []
for x, y in batches:
    loss = crit(net(x), y)
    history.append(loss)
class Report:
    def __init__(self):
        print(history[0])
@dataclasses.dataclass
class Config:
    report: Report
for field in dataclasses.fields(Config):
    field.type()
