"""help() of the running module prints its data."""
import torch
torch.manual_seed(0)
net = torch.nn.Linear(4, 2)
crit = torch.nn.MSELoss()
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
history = []
for x, y in batches:
    loss = crit(net(x), y)
    history.append(loss)
import io, contextlib
text = io.StringIO()
with contextlib.redirect_stdout(text):
    help("__main__")
print("grad_fn" in text.getvalue())
