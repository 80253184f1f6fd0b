import numpy as np
import torch


class Rows(torch.utils.data.Dataset):
    def __len__(self):
        return 4

    def __getitem__(self, index):
        return np.load("row.npy") * index


if __name__ == "__main__":
    np.save("row.npy", np.arange(3))
    print(list(torch.utils.data.DataLoader(Rows(), batch_size=2)))
