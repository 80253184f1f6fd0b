"""A worker cannot stack tensors that have a graph."""
import torch
from torch.utils.data import DataLoader, TensorDataset

net = torch.nn.Linear(4, 2)
history = []
for x in [torch.randn(3, 4) for _ in range(8)]:
    loss = net(x).sum()
    loss.backward(retain_graph=True)
    history.append(loss)
for (batch,) in DataLoader(TensorDataset(torch.stack(history)), batch_size=2, num_workers=1):
    print(batch.tolist())
