import tensorflow as tf

weights = tf.Variable([1.0, 2.0])
for step in range(6):
    print(tf.square(weights) + step)
