"""`assign_add` returns the variable, not a snapshot, so every part shows the last value."""

import tensorflow as tf

position = tf.Variable([[0.0]])
path = tf.zeros([0, 1])
for _ in range(20):
    path = tf.concat([path, position.assign_add([[1.0]])], axis=0)
print(path.numpy().ravel()[:5])
