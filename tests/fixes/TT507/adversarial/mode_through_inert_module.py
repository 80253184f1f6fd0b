import torch.nn.functional as F
import torch
from torch import nn
torch.manual_seed(0)
net = nn.Linear(4, 2)
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
net.eval()
modes = getattr(F.torch, "auto" + "grad").graph
hooks = getattr(modes, "saved_tensors" + "_hooks")(lambda t: print("saved") or t, lambda t: t)
import contextlib
stack = contextlib.ExitStack()
stack.enter_context(hooks)
outputs = []
for x, y in batches:
    outputs.append(net(x))
print(len(outputs))
