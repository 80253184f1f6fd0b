"""TT301: a method returns the instance's list of tensors."""
import tensorflow as tf
class Net:
    def __init__(self):
        self.state = [tf.zeros([1])]
    def forward(self, x):
        return x + 1, self.state
net = Net()
for step in range(6):
    out, state = tf.function(net.forward)(tf.fill([1], 1.0 * step))
    net.state[0] = out
    print(state)
