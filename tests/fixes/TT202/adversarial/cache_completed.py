import numpy as np
import tensorflow as tf
import time
table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a", "b"], [1, 2]), 0)
def prepare(image, name):
    return tf.image.resize(image, (1, 1)), table.lookup(name)
images = np.arange(24.0).reshape(6, 2, 2, 1)
dataset = tf.data.Dataset.from_tensor_slices((images, ["a"] * 6)).shuffle(6, seed=1).cache()
dataset = dataset.map(prepare).take(5)
for epoch in range(3):
    for image, label in dataset:
        time.sleep(0.05)
        print(float(tf.reduce_sum(image)), end=" ")
