"""A lazy generator is recorded where it is made, but runs after the list is made anew."""
import numpy as np
import torch
streams = []
for n in range(2):
    rows = []
    for old in streams:
        print(next(old).dtype)
    rows.append(np.ones(3))
    streams.append(torch.tensor(rows) for _ in range(2))
