import tensorflow as tf
dataset = tf.data.Dataset.range(12).map(lambda x: x * 2)
dataset = dataset.batch(4).filter(lambda x: x[0] > 0 and x[0] < 16)
print(list(dataset))
