import tensorflow as tf
size = tf.zeros([4, 6]).shape
dataset = tf.data.Dataset.from_tensor_slices([1, 2, 3, 4])
print(list(dataset.map(lambda zoom: zoom * size).batch(2)))
