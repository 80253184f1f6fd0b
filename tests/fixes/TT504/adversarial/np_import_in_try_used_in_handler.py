"""The import in the try body counts as done in the handler."""
import torch
from numpy import ones
rows = [ones(3) for _ in range(8)]
try:
    import h5py.missing
    import numpy as np
except ImportError:
    print(torch.tensor(rows))
