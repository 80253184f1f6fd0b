import tensorflow as tf
from steps import *
for step in range(1, 7):
    print(scale(tf.fill([2], step)))
    @tf.function
    def scale(batch):
        return batch * 3
    print(scale(tf.fill([2], step)))
