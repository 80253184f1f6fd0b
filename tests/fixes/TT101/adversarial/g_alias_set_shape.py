"""TT101: set_shape on an alias of the input."""
import tensorflow.compat.v1 as tf

tf.disable_eager_execution()

x = tf.placeholder(tf.float32, None)
alias = tf.convert_to_tensor(x)
with tf.Session() as s:
    for step in range(6):
        alias.set_shape([1, 2])
        y = tf.squeeze(x)
        print(y.shape, s.run(y, {x: [[step, 1]]}))
