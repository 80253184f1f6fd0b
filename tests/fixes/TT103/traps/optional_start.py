import torch


def extended(steps, mask=None):
    has_mask = mask is not None
    for _ in range(steps):
        if has_mask:
            mask = torch.cat([mask, torch.ones(1)])
    return mask


print(extended(20, torch.zeros(1)), extended(20))
