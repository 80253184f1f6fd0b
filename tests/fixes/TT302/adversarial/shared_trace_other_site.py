import tensorflow as tf
@tf.function
def times(values, factor):
    return values * factor
values = tf.constant([1, 2])
for step in range(6):
    print(times(values, step))
print(times(values, 2.0))
