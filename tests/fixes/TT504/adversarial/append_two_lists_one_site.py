import numpy as np
import torch
class Real:
    def fill(self):
        for n in range(8):
            rows.append(np.ones(3))
class Dry:
    def fill(self):
        pass
rows = []
{"real": Real(), "dry": Dry()}["DRY".lower()].fill()
print(torch.tensor(rows))
