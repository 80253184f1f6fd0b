import tensorflow as tf
@tf.function
def below(values, limit):
    return values < limit
for step in range(6):
    print(below(tf.constant([1.0, 1e15]), 10.0 ** (10 * step)))
