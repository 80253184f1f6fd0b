import tensorflow as tf
@tf.function
def shift(values, offset):
    return (values + offset) - offset
for step in range(6):
    print(shift(tf.constant([1.0, 2.0]), 1e8 * (step + 1)))
