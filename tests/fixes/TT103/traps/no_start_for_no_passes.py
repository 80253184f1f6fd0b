import torch


def stacked(parts):
    whole = parts[0] if parts else None
    for part in parts[1:]:
        whole = torch.cat([whole, part])
    return whole


print(stacked([torch.ones(1)] * 20), stacked([]))
