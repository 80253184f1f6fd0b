"""A hook's temporary file lives as long as the kept graph."""
import os
import tempfile
import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(0)
net = nn.Linear(4, 2)
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
def spill():
    f = tempfile.NamedTemporaryFile(dir='.', suffix='.act')
    return lambda g: f.write(b'y') and None


history = []
for x, y in batches:
    out = net(x)
    out.register_hook(spill())
    history.append(F.mse_loss(out, y))
print(len(os.listdir('.')), history[0].item())
