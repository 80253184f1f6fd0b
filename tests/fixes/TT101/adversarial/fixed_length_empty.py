import numpy as np
import tensorflow as tf
width = int("0")
for row in tf.data.Dataset.from_tensor_slices(np.zeros((2, width))):
    for value in row:
        print(value, tf.argmax(row))
print("done")
