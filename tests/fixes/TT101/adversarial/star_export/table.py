import tensorflow as tf
weights = tf.constant([1.0, 2.0])
total = tf.zeros(2)
for step in range(6):
    total = total + tf.square(weights)
