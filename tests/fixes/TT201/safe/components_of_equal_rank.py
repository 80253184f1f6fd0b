import tensorflow as tf

dataset = tf.data.Dataset.from_tensor_slices(([1, 2, 3], [4, 5, 6]))
print(list(dataset.map(lambda left, right: left * right).batch(2)))
