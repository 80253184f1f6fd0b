import numpy as np
import tensorflow as tf

for step in range(6):
    target = np.full(2, 0.5 * step)

    @tf.function
    def error(batch):
        return batch - target

    print(error(tf.ones(2)))
