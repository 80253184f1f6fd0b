"""required=False drops the default None from the model."""
import argparse
import numpy as np
import torch

np.random.seed(0)
p = argparse.ArgumentParser()
p.add_argument('--scale', type=float, required=False)
args = p.parse_args([])
rows = [np.array([args.scale, 1.0, 2.0])[1:] for _ in range(8)]
print(torch.FloatTensor(rows))
