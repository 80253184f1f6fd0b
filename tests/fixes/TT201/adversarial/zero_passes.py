import tensorflow as tf
def scale(x, times):
    total = tf.constant(0.0)
    for _ in range(times):
        total = total + x
    return x, total * 2.0
dataset = tf.data.Dataset.from_tensor_slices([1.0, 2.0, 3.0, 4.0])
print(list(dataset.map(lambda x: scale(x, 0)).batch(2)))
