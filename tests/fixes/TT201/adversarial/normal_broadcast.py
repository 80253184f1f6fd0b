import tensorflow as tf
offsets = tf.random.normal([], mean=[10.0, 20.0], stddev=0.0)
dataset = tf.data.Dataset.from_tensor_slices([1.0, 2.0, 3.0, 4.0])
print(list(dataset.map(lambda x: x + offsets).batch(2)))
