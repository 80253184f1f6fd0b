"""An eval-mode Dropout returns its input, which is reshaped in place later."""
import torch
torch.manual_seed(0)
net = torch.nn.Linear(4, 2)
crit = torch.nn.MSELoss()
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
drop = torch.nn.Dropout(0.1).eval()
history = []
for x, y in batches:
    raw = crit(net(x), y)
    loss = drop(raw) if len(history) else crit(net(x), y)
    history.append(loss)
    raw.unsqueeze_(0)
print(history[1].tolist())
