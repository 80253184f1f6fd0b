"""A callback is recorded last, but runs before the append."""
import functools
import numpy as np
import torch
rows = []
@functools.lru_cache(None)
def batch(step):
    return torch.tensor(rows)
print(batch(0).dtype)
rows.append(np.ones(3))
print(batch(1).dtype)
