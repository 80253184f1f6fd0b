import numpy as np
import torch

table = np.array([[None, 1, 2.5], [None, 3, 4.5]])
print(torch.FloatTensor([row[1:] for row in table]))
