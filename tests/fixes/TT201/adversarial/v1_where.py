import tensorflow.compat.v1 as tf
dataset = tf.data.Dataset.from_tensor_slices([1.0, -2.0, 3.0, -4.0])
print(list(dataset.map(lambda x: tf.where(x > 0, x, 0.0)).batch(2)))
