import numpy as np
import torch
import argparse
parser = argparse.ArgumentParser()
parser.add_argument("--flops", type=int, default=1)
args = parser.parse_args(["--flops", "100000000000000000000000"])
rows = [np.array([args.flops, n]) for n in range(8)]
print(torch.FloatTensor(rows))
