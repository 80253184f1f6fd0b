import tensorflow as tf
USE_WEIGHTS = False
ONE = tf.constant(1.0)
def prepare(value, weight):
    chosen = weight if USE_WEIGHTS else ONE
    return value / 2, chosen * 0.5
dataset = tf.data.Dataset.from_tensor_slices(([1.0, 2.0, 3.0, 4.0], [1.0, 2.0, 1.0, 2.0]))
print(list(dataset.map(prepare).batch(2)))
