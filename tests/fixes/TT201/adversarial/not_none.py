import tensorflow as tf
dataset = tf.data.Dataset.range(4).map(lambda x: (x * 2, x != None)).batch(2)
print(list(dataset))
