TRAIN = False
if TRAIN:
    def train_step(batch):
        return batch * 2
