import torch

model, example = torch.nn.Linear(2, 1), torch.ones(2, dtype=torch.float64)
for n in range(5):
    model.double()
    traced = torch.jit.trace(model, example)
    print(traced(example * n))
