"""An append in the else arm counts as done in the handler of the same try."""
import numpy as np
import torch
def load(text):
    try:
        rows = []
        count = int(text)
    except ValueError:
        return torch.tensor(rows)
    else:
        rows.append(np.ones(3, dtype=np.float32))
print(load("x").dtype)
