"""The op would raise its own error before the assertion."""
import tensorflow as tf

a, b = tf.ones([2, 3]), tf.ones([2, 3])
for step in range(6):
    print("step", step)
    assert a.shape[1] == b.shape[0], "shapes"
    print(tf.matmul(a, b))
