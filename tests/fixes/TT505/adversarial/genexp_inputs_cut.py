"""A generator over the rows of a tensor, whose graph is cut by long()."""
import torch
torch.manual_seed(0)
net = torch.nn.Linear(4, 2)
crit = torch.nn.MSELoss()
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
emb = torch.nn.Embedding(10, 2)
tokens = torch.randint(0, 10, (8, 3)).float()
print(sum(crit(emb(row.long()), torch.zeros(3, 2)) for row in tokens))
