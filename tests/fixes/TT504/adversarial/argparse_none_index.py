"""An optional index that is None adds an axis, so a slice is empty."""
import argparse
import numpy as np
import torch

np.random.seed(0)
p = argparse.ArgumentParser()
p.add_argument('--channel', type=int, required=False)
args = p.parse_args([])
rows = [np.ones((2, 3, 4))[args.channel][1:] for _ in range(8)]
print(torch.tensor(rows).shape)
