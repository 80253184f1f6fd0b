import shutil

import torch

torch.save(torch.nn.Linear(2, 1), "remote.pt")
for n in range(5):
    shutil.copy("remote.pt", "model.pt")
    model = torch.load("model.pt", weights_only=False)
    print(model(torch.full((2,), float(n))))
