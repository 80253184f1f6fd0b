"""The record that raises fills the buffer, and no batch takes it."""
import tensorflow as tf

dataset = tf.data.Dataset.from_tensor_slices(["1", "2", "3", "x", "5", "6", "7", "8"]).map(lambda w: tf.strings.to_number(w)).shuffle(8, seed=1).batch(2)
print(list(dataset.take(1)))
