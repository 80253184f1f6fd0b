import numpy as np
import torch


class Rows(torch.utils.data.Dataset):
    reads = 0

    def __len__(self):
        return 4

    def __getitem__(self, index):
        self.reads += 1
        return np.load("row.npy")


if __name__ == "__main__":
    np.save("row.npy", np.arange(3))
    rows = Rows()
    print(list(torch.utils.data.DataLoader(rows)), rows.reads)
