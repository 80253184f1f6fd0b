"""An error in a thread ends only that thread."""
import threading
import torch
torch.manual_seed(0)
net = torch.nn.Linear(4, 2)
crit = torch.nn.MSELoss()
batches = [(torch.randn(3, 4), torch.randn(3, 2)) for _ in range(8)]
history = []
for x, y in batches:
    loss = crit(net(x), y)
    history.append(loss)
def write():
    for cell in torch.zeros(2):
        cell += history[0]
    print("written")
worker = threading.Thread(target=write)
worker.start()
worker.join()
