import numpy as np
import tensorflow as tf
for row in tf.data.Dataset.from_tensor_slices(np.ones((2, int("3")))):
    step = 0
    while step > len(row):
        print(tf.matmul(row, row))
        step += 1
print("done")
