def scale(batch):
    return batch * 2
