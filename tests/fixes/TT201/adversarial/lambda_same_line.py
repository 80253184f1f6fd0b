import tensorflow as tf
dataset = tf.data.Dataset.range(12).map(lambda x: x * 2)
dataset = dataset.batch(4).map(lambda x: x if tf.reduce_sum(x) > 20 else -x)
print(list(dataset))
