import numpy as np
import torch
import sys
rows = []
def load():
    rows.append(np.ones(3))
def skip():
    pass
step = load if len(sys.argv) > 1 else skip
step()
print(torch.tensor(rows))
