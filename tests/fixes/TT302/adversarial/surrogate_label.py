import tensorflow as tf
@tf.function
def double(values, name):
    return values * 2
for step in range(6):
    print(double(tf.constant([1.0]), f"file\udc80{step}"))
