import torch

rows = torch.empty(0)
for step in range(12):
    if step != 3:
        rows = torch.cat([rows, torch.ones(1, 2) * step])
print(rows)
