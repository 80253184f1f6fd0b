import numpy as np
import torch
def show(sizes):
    for size in sizes:
        if size < 0:
            continue
        rows = []
        if size == 0:
            continue
        for _ in range(8):
            rows.append(np.ones(3))
    print(torch.tensor(rows))
show([1, 0])
