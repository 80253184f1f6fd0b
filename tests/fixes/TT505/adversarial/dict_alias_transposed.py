"""A tensor taken out of a dict is a new name for the proof, whose base escapes."""
import torch
torch.manual_seed(0)
net = torch.nn.Linear(4, 2)
crit = torch.nn.MSELoss()
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
parts, history = {}, []
for x, y in batches:
    raw = torch.nn.functional.mse_loss(net(x), y, reduction="none")
    parts["mse"] = raw
    history.append(parts["mse"])
    raw.t_()
print(history[0].tolist())
