import os

import torch

path = "model.pt"
for n in range(5):
    if os.path.exists(path):
        model = torch.load(path, weights_only=False)
        print(model(torch.ones(2)))
    print(n)
