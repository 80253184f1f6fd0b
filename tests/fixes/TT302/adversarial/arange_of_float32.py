import numpy as np
import tensorflow as tf
@tf.function
def weigh(losses, weight):
    return losses * weight
limit = np.array([1.0, 3.0], np.float32).max()
losses = tf.constant(np.arange(limit))
for step in range(6):
    print(weigh(losses, step / 5))
