import keras
import numpy as np
import tensorflow as tf
@tf.function
def weigh(losses, weight):
    return losses * weight
losses = keras.ops.add(tf.constant([1.0, 2.0]), np.array([1.0, 2.0]))
for step in range(6):
    print(weigh(losses, step / 5))
