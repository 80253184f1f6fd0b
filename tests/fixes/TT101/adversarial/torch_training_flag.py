"""A module's mode changes without any write that names it."""
import tensorflow as tf
import torch

class Net(torch.nn.Module):
    def forward(self, x):
        return x
net = Net()
def finish():
    net.eval()
for step in range(6):
    print(tf.where(net.training, 1.0, 2.0) * step)
    finish()
