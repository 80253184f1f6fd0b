import torch
GAIN = 2
w = torch.ones(2, requires_grad=True)
penalty = (w * w).sum()
