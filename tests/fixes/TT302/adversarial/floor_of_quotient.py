import tensorflow as tf
@tf.function
def bucket(values, width):
    return tf.floor(values / width)
for width in range(40, 62):
    print(bucket(tf.constant([1.0, 2.0]) * width, width * 1.0))
