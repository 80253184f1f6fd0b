"""A layer's result rests on weights that the optimizer changes."""
import tensorflow as tf
import torch

net = torch.nn.Linear(1, 1)
optimizer = torch.optim.SGD(net.parameters(), lr=0.1)
one = torch.ones(1)
for step in range(6):
    @tf.function
    def scale(x):
        return x * net(one).item()
    print(scale(tf.ones([2])))
    net(one).sum().backward()
    optimizer.step()
