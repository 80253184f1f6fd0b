"""The record that raises would be dropped before the map."""
import tensorflow as tf

dataset = tf.data.Dataset.from_tensor_slices(["1", "2", "3", "4", "x"]).map(lambda w: tf.strings.to_number(w)).batch(2, drop_remainder=True)
print(list(dataset))
