import numpy as np
import tensorflow as tf
def workers():
    print("serial loading")
table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a", "b"], [1, 2]), 0)
dataset = tf.data.Dataset.from_tensor_slices(np.arange(320.0).reshape(20, 4, 4, 1))
dataset = dataset.map(lambda image: tf.image.resize(image, (1, 1)), num_parallel_calls=(threads := None))
print(list(dataset)[0], threads)
