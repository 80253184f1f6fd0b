import torch
import torch.nn.functional as F

net = torch.nn.Linear(4, 2)
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]


class Losses:
    def both(self, output, target):
        return {"l1": F.l1_loss(output, target), "l2": F.mse_loss(output, target)}


def run(loss_fn):
    history = []
    for x, y in batches:
        history.append(loss_fn(net(x), y))
    print(history)


for name in dir(Losses):
    if not name.startswith("_"):
        run(getattr(Losses(), name))
